"""The features of a table of samples."""

import logging
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featfw.features.batch import Batch
from featfw.features.codebooks import learn
from featfw.features.damage import Damage
from featfw.features.describer import Describer
from featfw.features.extraction import extract_batches
from featfw.features.matrix import Matrix, new_matrices
from featfw.images.rendering import Rendering
from featfw.interfaces.block import Block
from featfw.interfaces.kinds import Descriptor
from featfw.interfaces.plugin import choice_of
from featfw.samples.table import LeftOut, Samples
from featfw.support.arrays import Array
from featfw.support.runtime import Runtime, Stopwatch

log = logging.getLogger("featfw")


class _Filled(NamedTuple):
    """A descriptor's values, and its remarks by row."""

    matrix: Matrix
    remarks: dict[int, list[str]]


class Features:
    """A column for each descriptor and damage, with a row for each of its samples.

    Its methods take those samples, or any part of them. Unless it is `quiet`, it logs each photo
    that cannot be read.

    Attributes:
        describer: How photos are decoded, with no descriptors.
        digests: The digest of each sample's whole picture, once any column is filled.
    """

    def __init__(
        self,
        samples: Samples,
        max_side: int,
        runtime: Runtime,
        rendering: Rendering | None = None,
        *,
        quiet: bool = False,
    ) -> None:
        self._quiet = quiet
        self.max_side, self.runtime, self.stopwatch = max_side, runtime, Stopwatch()
        self.samples, self.rendering = samples, rendering or Rendering()
        self.describer = Describer((), max_side, self.rendering, seed=runtime.seed)
        self._columns: dict[Descriptor, list[_Filled]] = {}
        self._fixed: dict[Hashable, Descriptor] = {}
        self._extras: list[Descriptor] = []
        self._errors: dict[int, str] = {}
        self.digests: list[bytes] = []

    @property
    def descriptors(self) -> list[Descriptor]:
        """The descriptors whose columns were asked for."""
        return [descriptor for descriptor in self._columns if descriptor not in self._extras]

    @property
    def skipped(self) -> list[LeftOut]:
        """The files that are not among the samples, and those found to be unreadable."""
        errors = sorted(self._errors.items())
        files = dict.fromkeys(LeftOut(self.samples.name(row), why) for row, why in errors)
        return [*self.samples.left_out, *files]

    def add_to_next_pass(self, descriptor: Descriptor) -> None:
        """Fill this descriptor's column when the photos are next decoded, for whatever reason."""
        self._extras.append(descriptor)

    def at_size(self, max_side: int) -> Features:
        """Return the features of the same samples at a working size."""
        if max_side == self.max_side:
            return self
        other = Features(self.samples, max_side, self.runtime, rendering=self.rendering)
        other._errors, other.stopwatch = self._errors, self.stopwatch
        return other

    def degraded(self, samples: Samples, damages: tuple[Damage, ...]) -> Features:
        """Return the features of some readable samples with each damage, for all descriptors."""
        strict = replace(self.runtime, strict=True)
        other = Features(Samples.of(samples.sources), self.max_side, strict, self.rendering)
        other.describer, other.stopwatch = replace(self.describer, damages=damages), self.stopwatch
        other.fill(self.descriptors, "Extracting degraded images")
        return other

    def prepare(
        self, descriptors: Iterable[Descriptor], training: Samples
    ) -> dict[Hashable, Descriptor]:
        """Let copies of the descriptors learn from `training`, and fill their columns.

        The copies are returned by `choice_of`. Those that learn nothing are extracted once,
        however often this is called.
        """
        copies = {choice_of(d): self._fixed.get(choice_of(d)) or d.clone() for d in descriptors}
        self._fixed |= {choice: copy for choice, copy in copies.items() if not copy.learns}
        describer = replace(self.describer, descriptors=tuple(copies.values()))
        learns = any(copy.learns for copy in copies.values())
        with (
            self.stopwatch.stage("learn"),
            describer.decoded.keeping() if learns else nullcontext(),
        ):
            learn(describer, training.sources, self.runtime)
        self.fill(list(copies.values()))
        return copies

    def fill(self, descriptors: Sequence[Descriptor], label: str = "Extracting") -> None:
        """Add the columns that are missing, decoding each photo once for all of them."""
        missing = tuple(
            d for d in dict.fromkeys([*descriptors, *self._extras]) if d not in self._columns
        )
        if self.digests and not missing:
            return
        describer = replace(self.describer, descriptors=missing)
        columns = [_Filled(m, {}) for m in new_matrices(len(self.samples), describer.columns)]
        digests: list[bytes] = []
        batches = extract_batches(
            describer, self.samples.sources, self.runtime, label, digests=True
        )
        with self.stopwatch.stage("extract"), closing(batches):
            for batch in batches:
                self._keep(batch, len(digests), columns)
                digests += [record.digest for record in batch.records]
        self._columns |= {each: columns[n :: len(missing)] for n, each in enumerate(missing)}
        self.digests = digests

    def forget_learned(self) -> None:
        """Drop the columns of the descriptors that learned, since the next fold has its own."""
        self._columns = {d: column for d, column in self._columns.items() if not d.learns}

    def matrix(self, descriptor: Descriptor, damage: int = 0) -> Matrix:
        """Return a descriptor's values for all the samples, with the damage in this place."""
        return self._columns[descriptor][damage].matrix

    def block(self, descriptor: Descriptor, samples: Samples, damage: int = 0) -> Block:
        """Return a descriptor's values for these samples."""
        matrix, origins = self.matrix(descriptor, damage), samples.origins
        return Block.on_demand((len(samples), descriptor.length), lambda r: matrix[origins[r]])

    def remarks(self, descriptor: Descriptor, samples: Samples) -> Counter[str]:
        """Return on how many of these samples a descriptor made each remark."""
        remarks = self._columns[descriptor][0].remarks
        return Counter(text for row in samples.origins.tolist() for text in remarks.get(row, ()))

    def short_digests(self, samples: Samples) -> Array:
        """Return the first eight bytes of each readable sample's SHA-256, as a number."""
        return np.frombuffer(b"".join(self.digests[row][:8] for row in samples.origins), ">u8")

    def readable(self, samples: Samples) -> Samples:
        """Return the samples without those that could not be read."""
        return samples.take(~np.isin(samples.origins, list(self._errors)))

    def _keep(self, batch: Batch, start: int, columns: Sequence[_Filled]) -> None:
        for column, values in zip(columns, batch.values, strict=True):
            column.matrix[start : start + len(batch)] = values
        for (row, position), texts in batch.remarks.items():
            columns[position].remarks[start + row] = texts
        for row, error in sorted(batch.errors.items()):
            if (own := start + row) not in self._errors:
                self._errors[own] = str(error)
                if not (self._quiet or self._repeats_an_error(own)):
                    skip(self.samples.name(own), str(error))

    def _repeats_an_error(self, row: int) -> bool:
        """Return whether a row is a further region of a picture that could not be read."""
        return row - 1 in self._errors and self.samples.name(row - 1) == self.samples.name(row)


def skip(name: str, reason: str) -> LeftOut:
    """Name an unreadable image on the log, and return its record."""
    log.warning("Skipping %s: %s", name, reason)
    return LeftOut(name, reason)
