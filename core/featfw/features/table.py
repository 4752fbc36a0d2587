"""The features of a table of samples."""

import logging
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featfw.features.batch import Batch
from featfw.features.codebooks import learn
from featfw.features.describer import Describer
from featfw.features.matrix import Matrix, new_matrices
from featfw.features.stream import stream_batches
from featfw.images.degrade import Degradation
from featfw.interfaces.block import Block
from featfw.interfaces.kinds import Descriptor
from featfw.interfaces.plugin import choice_of
from featfw.samples.table import LeftOut, Samples, first_rows
from featfw.support.runtime import Runtime
from featfw.support.stopwatch import Stopwatch

log = logging.getLogger("featfw")


class _Filled(NamedTuple):
    """A descriptor's values, and its remarks by row."""

    matrix: Matrix
    remarks: dict[int, list[str]]


class Features:
    """A column for each descriptor, with a row for each of the samples that it was made for.

    Its methods take those samples, or any part of them.
    """

    def __init__(
        self,
        samples: Samples,
        max_side: int,
        runtime: Runtime,
        degradation: Degradation | None = None,
    ) -> None:
        self.max_side, self.runtime, self.stopwatch = max_side, runtime, Stopwatch()
        self._samples = samples
        self._describer = Describer((), max_side, degradation or Degradation(), runtime.seed)
        self._columns: dict[Descriptor, _Filled] = {}
        self._fixed: dict[Hashable, Descriptor] = {}
        self._errors: dict[int, str] = {}
        self._digests: list[bytes] = []

    @property
    def descriptors(self) -> list[Descriptor]:
        """The descriptors whose columns are filled."""
        return list(self._columns)

    @property
    def skipped(self) -> list[LeftOut]:
        """The files that are not among the samples, and those found to be unreadable."""
        errors = sorted(self._errors.items())
        return self._samples.left_out + [LeftOut(self._samples.name(r), why) for r, why in errors]

    def prepare(
        self, descriptors: Iterable[Descriptor], training: Samples
    ) -> dict[Hashable, Descriptor]:
        """Let copies of the descriptors learn from `training`, and fill their columns.

        The copies are returned by `choice_of`. Those that learn nothing are extracted once,
        however often this is called.
        """
        copies = {choice_of(d): self._fixed.get(choice_of(d)) or d.clone() for d in descriptors}
        self._fixed |= {choice: copy for choice, copy in copies.items() if not copy.learns}
        with self.stopwatch.stage("learn"):
            describer = replace(self._describer, descriptors=tuple(copies.values()))
            learn(describer, training.sources, self.runtime)
        self.fill(list(copies.values()))
        return copies

    def fill(self, descriptors: Sequence[Descriptor], label: str = "Extracting") -> None:
        """Add the columns that are missing, decoding each photo once for all of them."""
        missing = tuple(d for d in descriptors if d not in self._columns)
        if self._digests and not missing:
            return
        describer = replace(self._describer, descriptors=missing)
        columns = [_Filled(m, {}) for m in new_matrices(len(self._samples), describer.columns)]
        digests: list[bytes] = []
        batches = stream_batches(
            describer, self._samples.sources, self.runtime, label, digests=True
        )
        with self.stopwatch.stage("extract"), closing(batches):
            for batch in batches:
                self._keep(batch, len(digests), columns)
                digests += batch.digests
        self._columns |= zip(missing, columns, strict=True)
        self._digests = digests

    def block(self, descriptor: Descriptor, samples: Samples) -> Block:
        """Return a descriptor's values for these samples."""
        matrix, origins = self._columns[descriptor].matrix, samples.origins
        return Block.on_demand((len(samples), descriptor.length), lambda r: matrix[origins[r]])

    def remarks(self, descriptor: Descriptor, samples: Samples) -> Counter[str]:
        """Return on how many of these samples a descriptor made each remark."""
        remarks = self._columns[descriptor].remarks
        return Counter(text for row in samples.origins.tolist() for text in remarks.get(row, ()))

    def readable(self, samples: Samples) -> Samples:
        """Return the samples without those that could not be read."""
        return samples.take(~np.isin(samples.origins, list(self._errors)))

    def with_copies_grouped(self, samples: Samples) -> Samples:
        """Return the samples, with the files that have the same bytes in one group."""
        self.fill([], "Reading")
        # A file that could not be read is like no other.
        contents = [self._digests[row] or row.to_bytes(8) for row in samples.origins.tolist()]
        return replace(samples, groups=first_rows(np.array(contents, "S32")))

    def _keep(self, batch: Batch, start: int, columns: Sequence[_Filled]) -> None:
        for column, values in zip(columns, batch.values, strict=True):
            column.matrix[start : start + len(batch)] = values
        for (row, position), texts in batch.remarks.items():
            columns[position].remarks[start + row] = texts
        for row, reason in sorted(batch.errors.items()):
            if start + row not in self._errors:
                self._errors[start + row] = skip(self._samples.name(start + row), reason).reason


def skip(name: str, reason: str) -> LeftOut:
    """Name an unreadable image on the log, and return its record."""
    log.warning("Skipping %s: %s", name, reason)
    return LeftOut(name, reason)
