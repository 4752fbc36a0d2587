"""Extraction of a whole set into memory, for training and testing."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from featfw.data.dataset import LeftOut
from featfw.extraction.job import Item, Job
from featfw.extraction.stream import stream_items
from featfw.images.decode import ImageLike, name_of
from featfw.images.image import Image
from featfw.plugin.interfaces import Descriptor
from featfw.support.arrays import Array
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime
from featfw.support.threads import ordered_map, serial_blas

log = logging.getLogger("featfw")


@dataclass(frozen=True)
class FeatureTable:
    """The features of the readable images of a set.

    Attributes:
        blocks: One float32 matrix for each descriptor.
        rows: Each row's position among the sources.
        names: Each row's path, or its position in words.
        digests: Each row's content digest.
        skipped: The unreadable sources.
        remarks: For each descriptor, on how many images it made each remark.
    """

    blocks: list[Array]
    rows: Array
    names: list[str]
    digests: list[bytes]
    skipped: list[LeftOut]
    remarks: list[Counter[str]]

    def take(self, kept: Array) -> "FeatureTable":
        """Return the table of the rows at these positions."""
        blocks = [block[kept] for block in self.blocks]
        names, digests = [self.names[i] for i in kept], [self.digests[i] for i in kept]
        return replace(self, blocks=blocks, rows=self.rows[kept], names=names, digests=digests)


def extract_table(
    job: Job, sources: Sequence[ImageLike], runtime: Runtime, label: str = "Extracting"
) -> FeatureTable:
    """Extract every source. Unreadable files are named and skipped, unless `runtime.strict`."""
    blocks = [np.empty((len(sources), d.length), np.float32) for d in job.descriptors]
    remarks: list[Counter[str]] = [Counter() for _ in blocks]
    rows: list[int] = []
    names, digests, skipped = [], [], []
    with closing(stream_items(job, sources, runtime, label)) as items:
        for position, item in enumerate(items):
            if item.error:
                skipped.append(skip(item))
                continue
            for block, counter, output in zip(blocks, remarks, item.described, strict=True):
                block[len(rows)] = output.values
                if output.remarks:
                    counter.update(set(output.remarks))
            rows.append(position)
            names.append(item.name)
            digests.append(item.digest)
    blocks = [block[: len(rows)] for block in blocks]
    return FeatureTable(blocks, np.array(rows, int), names, digests, skipped, remarks)


def skip(item: Item) -> LeftOut:
    """Name an unreadable image on the log, and return its record."""
    log.warning("Skipping %s: %s", item.name, item.error)
    return LeftOut(item.name, item.error)


def sample_images(job: Job, sources: Sequence[ImageLike], count: int, seed: int) -> Iterator[Image]:
    """Decode, one at a time, a seeded random sample of up to `count` readable sources."""
    for position in np.random.default_rng(seed).permutation(len(sources)):
        if image := job.image(job.read(sources[position])):
            yield image
            if not (count := count - 1):
                return


def fit_descriptors(job: Job, sources: Sequence[ImageLike], runtime: Runtime) -> None:
    """Let each descriptor that learns do so, from a bounded sample of the training sources."""
    learners = [descriptor for descriptor in job.descriptors if descriptor.learns]
    if not learners:
        return
    job.import_libraries()

    def fit(descriptor: Descriptor) -> None:
        images = sample_images(job, sources, descriptor.training_images, runtime.seed)
        if (first := next(images, None)) is None:
            name = name_of(sources[0]) or "image 0"
            raise UsageError(f"None of the training images can be read, such as {name}.")
        with descriptor.blamed("to learn from the training images"):
            descriptor.learn(chain([first], images), runtime.seed)
        if not descriptor.fitted:
            raise descriptor.fault("did not set all of its learned() fields in learn().")

    label = f"Learning {', '.join(descriptor.name for descriptor in learners)}"
    with serial_blas, runtime.progress(label, len(learners)) as advance:
        for _ in ordered_map(fit, learners, runtime.threads):
            advance(1)
