"""The work done for each photo, which is the same on a thread, in a process and on a cluster."""

from dataclasses import dataclass, field
from functools import cached_property, partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from featfw.cache.keys import plugin_key
from featfw.distances import Distance
from featfw.features.batch import Batch, Column
from featfw.features.decoded import DecodedPhotos
from featfw.features.describe import checked_values
from featfw.features.record import Record
from featfw.images.decode import ImageLike, decode
from featfw.images.degrade import Degradation
from featfw.images.image import Image, with_remarks
from featfw.interfaces.kinds import Descriptor
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError, UsageError
from featfw.support.kernels import start_numba
from featfw.support.threads import serial_blas


@dataclass(frozen=True)
class Describer:
    """Everything that decides a photo's features, apart from the photo.

    `decoded` only saves time: it has the pixels of photos that an earlier pass has decoded.
    With `for_search`, each column holds what its descriptor's distance stores of the values.
    """

    descriptors: tuple[Descriptor, ...]
    max_side: int
    degradation: Degradation = field(default_factory=Degradation)
    seed: int = 0
    for_search: bool = False
    decoded: DecodedPhotos = field(default_factory=DecodedPhotos)

    @cached_property
    def columns(self) -> list[Column]:
        """The column that each descriptor fills."""
        return list(map(self._column, self.descriptors))

    @cached_property
    def keys(self) -> list[bytes]:
        """For each descriptor, a digest of all that its values depend on."""
        damage = self.degradation and (
            self.degradation,
            self.degradation.import_library(),
            self.seed,
        )
        return [
            plugin_key(d, (self.max_side, damage, self._is_reduced(d))) for d in self.descriptors
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process gets no decoded photos, and has to arrive at its own keys.
        return Describer, (
            self.descriptors,
            self.max_side,
            self.degradation,
            self.seed,
            self.for_search,
        )

    def import_libraries(self) -> None:
        """Make every heavy import now, so that none runs beside working threads."""
        for descriptor in self.descriptors:
            descriptor.import_libraries()
        self.degradation.import_library()
        start_numba()

    def image(self, record: Record) -> Image:
        """Decode and degrade a record, or raise `UnreadableImageError` with the reason."""
        if record.content is None:
            record.read(self.max_side)
        if isinstance(record.content, bytes):
            pixels = self.decoded.pixels(record, partial(decode, record.content, self.max_side))
        else:
            pixels = np.asarray(record.content)
        if self.degradation:
            random = np.random.default_rng([self.seed, *record.digest])
            pixels = self.degradation.apply(pixels, random)
        return Image(pixels)

    def describe(self, records: list[Record], wanted: Array) -> Batch:
        """Return the values in those rows and columns that `wanted` marks."""
        batch = Batch.empty(records, self.columns)
        for row, record in enumerate(records):
            try:
                image = self.image(record)
            except UnreadableImageError as error:
                batch.errors[row] = str(error)
                continue
            for column in np.flatnonzero(wanted[row]).tolist():
                descriptor = self.descriptors[column]
                values, remarks = with_remarks(self._values, descriptor, image, record.name)
                batch.values[column][row], batch.filled[row, column] = values, True
                if remarks:
                    batch.remarks[row, column] = remarks
        return batch

    def _is_reduced(self, descriptor: Descriptor) -> bool:
        """Return whether its column holds other than its values, and so needs its own key."""
        return self.for_search and type(descriptor.search_distance).stored is not Distance.stored

    def _column(self, descriptor: Descriptor) -> Column:
        if self._is_reduced(descriptor):
            row = _stored(descriptor, np.zeros(descriptor.length, np.float32))
            return Column(len(row), row.dtype.str)
        return Column(descriptor.length, np.dtype(descriptor.value_type).str)

    def _values(self, descriptor: Descriptor, image: Image, name: str) -> Array:
        values = checked_values(descriptor, image, name)
        return _stored(descriptor, values) if self._is_reduced(descriptor) else values


def _stored(descriptor: Descriptor, values: Array) -> Array:
    with descriptor.blamed("to store its values for a search"):
        return np.asarray(descriptor.search_distance.stored(values[None])[0])


def check_max_side(max_side: int) -> int:
    """Return a valid working size."""
    if not isinstance(max_side, Integral) or int(max_side) < 0:
        raise UsageError(f"max side must be a number of pixels, or 0 for all; not {max_side!r}.")
    return int(max_side)


class Inspected(NamedTuple):
    """A photo at the working size, and each descriptor's values and remarks."""

    path: str
    image: Image
    values: list[Array]
    remarks: list[list[str]]


def inspect_photo(describer: Describer, source: ImageLike, path: str) -> Inspected:
    """Describe a photo, or raise `UnreadableImageError` with the reason."""
    image = describer.image(Record.of(source))
    with serial_blas:
        found = [with_remarks(checked_values, d, image, path) for d in describer.descriptors]
    return Inspected(path, image, [values for values, _ in found], [notes for _, notes in found])
