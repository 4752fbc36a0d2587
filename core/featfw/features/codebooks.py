"""Letting descriptors learn, such as a codebook, from a bounded sample of photos."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np

from featfw.cache.keys import unlearned_key
from featfw.cache.table import CacheTable
from featfw.features.describe import checked_values
from featfw.features.describer import Describer
from featfw.features.extraction import record_keys, usual_kinds
from featfw.features.leaves import SIDE, draw_leaves
from featfw.features.record import records_of
from featfw.images.decode import name_of
from featfw.images.image import Image
from featfw.images.region import Region, Source, picture_of
from featfw.interfaces.kinds import Descriptor
from featfw.interfaces.plugin import restored
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError, UsageError
from featfw.support.runtime import Runtime
from featfw.support.threads import ordered_map, serial_blas

_PICTURES = 64
_TRIAL_IMAGES, _SPARE_IMAGES = 3, 64


def shuffled_images(
    describer: Describer, sources: Sequence[Source], seed: int, count: int, least_side: float
) -> Iterator[Image]:
    """Decode up to `count` of the readable sources, one at a time, in a seeded random order."""
    order, is_usual = _order(len(sources), seed), usual_kinds(sources)
    # Regions of one picture are brought together, so that it is decoded once.
    by_picture: dict[object, list[Source]] = {}
    for position in order[:count]:
        source = sources[position]
        picture = source.picture if isinstance(source, Region) else position
        by_picture.setdefault(picture, []).append(source)

    def images() -> Iterator[Image]:
        spare = (sources[position] for position in order[count : count + _SPARE_IMAGES])
        for record in records_of(chain(*by_picture.values(), spare)):
            with suppress(UnreadableImageError):
                image = describer.images(record).at_least(least_side)
                if image.has_pixels or is_usual(record):
                    yield image.detached(record.name)

    return islice(images(), count)


def learn(describer: Describer, sources: Sequence[Source], runtime: Runtime) -> None:
    """Let each descriptor that learns do so, or recall what it learned from these images."""
    for descriptor in describer.descriptors:
        if not descriptor.learns and type(descriptor).learn is not Descriptor.learn:
            raise descriptor.fault(
                "defines learn() but declares no state, so it would never learn. "
                "Declare what it learns, as in `centres: Array = learned()`."
            )
    learners = {
        descriptor: _key(describer, descriptor, sources, runtime)
        for descriptor in describer.descriptors
        if descriptor.learns
    }
    if not learners:
        return
    cached, new = CacheTable(b"learned", runtime), []
    for (descriptor, key), state in zip(
        learners.items(), cached.get([*learners.values()]), strict=True
    ):
        if key and state:
            descriptor.set_state(dict(np.load(io.BytesIO(state))))
        else:
            new.append(descriptor)
    if new:
        describer.import_libraries()
        label = f"Learning {', '.join(descriptor.name for descriptor in new)}"
        teach = partial(_teach, describer, sources, runtime.seed)
        with serial_blas, runtime.progress(label, len(new)) as advance:
            for _ in ordered_map(teach, new, runtime.threads):
                advance(1)
        kept = [descriptor for descriptor in new if learners[descriptor]]
        cached.put([learners[descriptor] for descriptor in kept], list(map(_packed_state, kept)))


def learn_from_leaves(descriptors: Sequence[Descriptor], runtime: Runtime) -> None:
    """Teach those that have yet to learn from generated pictures, where there are no others."""
    if unfitted := tuple(descriptor for descriptor in descriptors if not descriptor.fitted):
        pictures = list(ordered_map(draw_leaves, range(_PICTURES), runtime.threads))
        learn(Describer(unfitted, SIDE), pictures, replace(runtime, seed=0))


def _order(count: int, seed: int) -> Array:
    return np.random.default_rng(seed).permutation(count)


def _key(
    describer: Describer, descriptor: Descriptor, sources: Sequence[Source], runtime: Runtime
) -> bytes:
    """Return a digest of all that a descriptor would learn from, or b"" without a cache."""
    if not runtime.cache:
        return b""
    # A few more are covered, which would take the place of any that cannot be read.
    order = _order(len(sources), runtime.seed)[: descriptor.training_images + _SPARE_IMAGES]
    quiet = Runtime(jobs=runtime.jobs, cache=True)
    keys = record_keys(describer, [sources[row] for row in order], quiet)
    settings = describer.max_side, describer.rendering, runtime.seed, keys
    return unlearned_key(descriptor) + hashlib.sha256(repr(settings).encode()).digest()


def _teach(
    describer: Describer, sources: Sequence[Source], seed: int, descriptor: Descriptor
) -> None:
    count, side = descriptor.training_images, descriptor.least_side
    images = shuffled_images(describer, sources, seed, count, side)
    if not (first := list(islice(images, _TRIAL_IMAGES))):
        name = (name_of(picture_of(sources[0])) if sources else "") or "image 0"
        raise UsageError(f"None of the training images can be read, such as {name}.")
    with descriptor.blamed("to learn from the training images"):
        descriptor.learn(chain(first, images), seed)
    if not descriptor.fitted:
        raise descriptor.fault("did not set all of its learned() fields in learn().")

    def values(plugin: Descriptor) -> Array:
        return np.array([checked_values(plugin, image, "a training image") for image in first])

    # From here on it has nothing that its key in the cache does not cover.
    descriptor.__dict__ = vars(restored(descriptor, values))


def _packed_state(descriptor: Descriptor) -> bytes:
    file = io.BytesIO()
    np.savez(file, **descriptor.get_state())  # type: ignore[arg-type]
    return file.getvalue()
