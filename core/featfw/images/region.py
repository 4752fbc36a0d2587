"""A region as a sample, which goes wherever a photo does."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from featfw.images.decode import ImageLike, name_of
from featfw.images.opening import size_of
from featfw.images.regions import Box, MarkedPicture, Regions
from featfw.support.errors import UsageError


@dataclass(frozen=True, slots=True, repr=False)
class Region:
    """One region of a picture. Get it from `find_regions`, or make it with `of`.

    Attributes:
        index: Its place among the regions of its picture.
        label: Its class, if it or its picture has one.
    """

    picture: MarkedPicture
    index: int
    label: str = ""

    @classmethod
    def of(cls, image: ImageLike, mask: ArrayLike) -> Region:
        """Return the part of an image where an H×W array of booleans is true."""
        size = size_of(image)
        return cls(MarkedPicture(image, size, regions_of_mask(mask, size)), 0)

    @property
    def source(self) -> ImageLike:
        """Its picture, as that was given."""
        return self.picture.source

    @property
    def name(self) -> str:
        """The path of its picture, if that is a file."""
        return name_of(self.source)

    @property
    def box(self) -> Box:
        """Its number and its place."""
        return Box(*self.picture.boxes[self.index].tolist())

    def __repr__(self) -> str:
        return f"Region({self.name!r}, {self.box}, label={self.label!r})"


type Source = ImageLike | Region
"""A sample: a whole picture in any form, or a region of one."""


def regions_in(picture: MarkedPicture, labels: Iterable[str] | None = None) -> list[Region]:
    """Return each region of a picture, with these labels or with none."""
    indices = range(len(picture.boxes))
    return list(map(Region, repeat(picture), indices, repeat("") if labels is None else labels))


def picture_of(source: Source) -> ImageLike:
    """Return the whole picture of a sample."""
    return source.source if isinstance(source, Region) else source


def box_of(source: Source) -> Box | None:
    """Return the box of a region, or None for a whole picture."""
    return source.box if isinstance(source, Region) else None


def regions_of_mask(mask: ArrayLike | None, size: tuple[int, int]) -> Regions:
    """Return the one region that a mask marks in a picture of this size."""
    marks = checked_labels(mask, size)
    if not (regions := Regions.of_labels(marks)):
        raise UsageError("The mask is empty. It needs at least one pixel that is true.")
    if len(regions) > 1:
        raise UsageError("The mask has several values. Give booleans, or use describe_regions.")
    return regions


def checked_labels(labels: ArrayLike | None, size: tuple[int, int]) -> Any:
    """Return a label image that is an array of whole numbers from 0 up, of a picture's size."""
    array = np.asarray(labels)
    if array.shape != size[::-1]:
        raise UsageError(
            f"A mask or label image has the picture's shape, {size[::-1]}; not {array.shape}."
        )
    is_whole = array.dtype.kind in "biu" or (array.dtype.kind == "f" and (array % 1 == 0).all())
    if not is_whole or (array.dtype.kind in "if" and array.min() < 0):
        raise UsageError("A mask or label image holds booleans, or whole numbers from 0 up.")
    return array
