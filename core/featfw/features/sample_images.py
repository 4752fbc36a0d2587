"""One sample at each of the sizes that its descriptors need."""

import math
from collections.abc import Callable

from featfw.features.record import Record
from featfw.images.geometry import Size
from featfw.images.image import Image
from featfw.images.opening import size_of
from featfw.interfaces.kinds import Descriptor


class SampleImages:
    """Makes each image once. `make` is given its longer side, or 0 for the sample's own size."""

    def __init__(self, record: Record, max_side: int, make: Callable[[int], Image]) -> None:
        self._record, self._max_side, self._make = record, max_side, make
        self._made: dict[int, Image] = {}

    def at_least(self, least_side: float = 0) -> Image:
        """Return the image at the working size, or larger if its shorter side is under this."""
        side = self._longer_side(least_side) if least_side and self._max_side else self._max_side
        return self._at(side)

    def changed(self, change: Callable[[Image], Image]) -> SampleImages:
        """Return the same images with a change, and without decoding them again."""
        return SampleImages(self._record, self._max_side, lambda side: change(self._at(side)))

    def seen_by(self, descriptor: Descriptor) -> Image:
        """Return the image that a descriptor is given."""
        image = self.at_least(descriptor.least_side)
        return image.to_look_at() if descriptor.takes_a_guess else image

    def _at(self, side: int) -> Image:
        if side not in self._made:
            self._made[side] = self._make(side)
        return self._made[side]

    def _longer_side(self, least_side: float) -> int:
        shorter, longer = sorted(self._size())
        if longer <= self._max_side:
            return self._max_side
        if shorter <= least_side:
            return 0
        return max(self._max_side, math.ceil(least_side * longer / shorter))

    def _size(self) -> Size:
        if region := self._record.region:
            return region.box[3:]
        assert self._record.content is not None
        return size_of(self._record.content)
