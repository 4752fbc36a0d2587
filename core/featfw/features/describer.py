"""The work done for each photo, which is the same on a thread, in a process and on a cluster."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain, groupby, product
from numbers import Integral
from typing import Any, cast

import numpy as np

from featfw.cache.keys import plugin_key
from featfw.distances import Distance
from featfw.features.batch import Batch, Column
from featfw.features.damage import Damage, damaged
from featfw.features.decoded import DecodedPhotos
from featfw.features.describe import checked_values, described_together, stored_for_search
from featfw.features.record import Record, SharedPicture
from featfw.features.sample_images import SampleImages
from featfw.images.image import Image, with_remarks
from featfw.images.memory import keep_small_images
from featfw.images.opening import Content, plain_pixels, reduced_image
from featfw.images.region import Region
from featfw.images.rendering import Rendering
from featfw.interfaces.kinds import Descriptor
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError, UsageError
from featfw.support.kernels import start_numba


@dataclass(frozen=True)
class Describer:
    """Everything that decides a photo's features, apart from the photo.

    It has a column for each damage and, within that, for each descriptor.
    `decoded` only saves time: it has the pixels of photos that an earlier pass has decoded.
    With `for_search`, each column holds what its descriptor's distance stores of the values.
    """

    descriptors: tuple[Descriptor, ...]
    max_side: int
    rendering: Rendering = field(default_factory=Rendering)
    damages: tuple[Damage, ...] = ((),)
    seed: int = 0
    for_search: bool = False
    decoded: DecodedPhotos = field(default_factory=DecodedPhotos)

    @cached_property
    def columns(self) -> list[Column]:
        """The columns that it fills."""
        return list(map(self._column, self.descriptors)) * len(self.damages)

    @cached_property
    def keys(self) -> list[bytes]:
        """For each column, a digest of all that its values depend on."""
        damages = ((*map(plugin_key, each), self.seed) if each else () for each in self.damages)
        return [
            plugin_key(d, (self.max_side, self.rendering, damage, self._is_reduced(d)))
            for damage, d in product(damages, self.descriptors)
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process gets no decoded photos, and has to arrive at its own keys.
        return Describer, (
            self.descriptors,
            self.max_side,
            self.rendering,
            self.damages,
            self.seed,
            self.for_search,
        )

    def import_libraries(self) -> None:
        """Make every heavy import now, so that none runs beside working threads."""
        for plugin in chain(self.descriptors, *self.damages):
            plugin.import_libraries()
        start_numba()
        keep_small_images()

    @cached_property
    def side_in_memory(self) -> int:
        """The size that a picture in memory may be reduced to at once, or 0 if it is all needed."""
        needs_more = self.rendering or any(d.least_side for d in self.descriptors)
        return 0 if needs_more else self.max_side

    def images(self, record: Record) -> SampleImages:
        """Return the images of a record. Using them may raise `UnreadableImageError`."""
        if record.content is None:
            record.read(self.side_in_memory)
        return SampleImages(record, self.max_side, partial(self._image, record))

    def describe(self, records: list[Record], wanted: Array) -> Batch:
        """Return the values in those rows and columns that `wanted` marks."""
        batch = Batch.empty(records, self.columns)
        for _, run in groupby(range(len(records)), lambda row: id(records[row].shared)):
            rows = list(run)
            if shared := records[rows[0]].shared:
                self._describe_together(batch, np.array(rows), wanted, shared)
            for row in np.compress((wanted[rows] & ~batch.filled[rows]).any(axis=1), rows).tolist():
                try:
                    self._describe_row(batch, row, wanted[row] & ~batch.filled[row])
                except UnreadableImageError as error:
                    batch.fail(row, error)
            # The batches before and after this one may be at work on its first and last picture.
            if shared and rows[0] > 0 and rows[-1] < len(records) - 1:
                shared.close()
        return batch

    def _describe_row(self, batch: Batch, row: int, wanted: Array) -> None:
        record = batch.records[row]
        clean = images = self.images(record)
        done: Damage = ()
        for column in wanted.nonzero()[0].tolist():
            level, position = divmod(column, len(self.descriptors))
            if (damage := self.damages[level]) != done:
                images, done = clean.changed(partial(self._damaged, record, damage)), damage
            descriptor = self.descriptors[position]
            image = images.seen_by(descriptor)
            values, remarks = with_remarks(self._values, descriptor, image, record.name)
            batch.values[column][row], batch.filled[row, column] = values, True
            if remarks:
                batch.remarks[row, column] = remarks

    def _describe_together(
        self, batch: Batch, rows: Array, wanted: Array, shared: SharedPicture
    ) -> None:
        """Fill the columns of the descriptors that take many regions of a picture at once."""
        if self.damages[0] or self.for_search:
            return
        indices = np.array([cast(Region, batch.records[row].region).index for row in rows])
        for column, descriptor in enumerate(self.descriptors):
            if descriptor.describes_regions and (lacking := wanted[rows, column]).any():
                with suppress(UnreadableImageError):  # Each row then finds the reason for itself.
                    picture, regions = shared.opened(self.rendering)
                    some = regions.take(indices[lacking])
                    name, own = shared.whole.name, rows[lacking]
                    done, values = described_together(
                        descriptor, picture, some, name, self.max_side
                    )
                    batch.values[column][own[done]], batch.filled[own[done], column] = values, True

    def _image(self, record: Record, max_side: int) -> Image:
        """Return a record at this size. A region is cut out before it is reduced."""
        if record.shared and record.region:
            picture, regions = record.shared.opened(self.rendering)
            index = record.region.index
            return picture.cut(regions.box(index), regions.mask(index)).reduced(max_side)
        content = cast(Content, record.content)
        pixels = partial(plain_pixels, content, max_side)
        if max_side == self.max_side and isinstance(content, bytes):
            pixels = partial(self.decoded.pixels, record, pixels)
        return reduced_image(content, max_side, self.rendering, pixels)

    def _damaged(self, record: Record, damage: Damage, image: Image) -> Image:
        seed = [self.seed, *record.digest, *(record.box or ())]
        return damaged(image, damage, np.random.default_rng(seed))

    def _is_reduced(self, descriptor: Descriptor) -> bool:
        """Return whether its column holds other than its values, and so needs its own key."""
        return self.for_search and type(descriptor.search_distance).stored is not Distance.stored

    def _column(self, descriptor: Descriptor) -> Column:
        if self._is_reduced(descriptor):
            row = stored_for_search(descriptor, np.zeros((1, descriptor.length), np.float32))[0]
            return Column(len(row), row.dtype.str)
        return Column(descriptor.length, np.dtype(descriptor.value_type).str)

    def _values(self, descriptor: Descriptor, image: Image, name: str) -> Array:
        values = checked_values(descriptor, image, name)
        if self._is_reduced(descriptor):
            return np.asarray(stored_for_search(descriptor, values[None])[0])
        return values


def check_max_side(max_side: int) -> int:
    """Return a valid working size."""
    if not isinstance(max_side, Integral) or int(max_side) < 0:
        raise UsageError(f"max side must be a number of pixels, or 0 for all; not {max_side!r}.")
    return int(max_side)
