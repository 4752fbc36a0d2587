"""The image that descriptors receive, which computes each shared view once."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import numpy as np

from featfw.images.resample import resample
from featfw.support.arrays import Array
from featfw.support.kernels import kernel

View = TypeVar("View")


class Image:
    """An upright 8-bit sRGB picture, made from an H×W×3 uint8 array. Its arrays are read-only."""

    def __init__(self, pixels: Array) -> None:
        self.height, self.width = pixels.shape[:2]
        self.remarks: list[str] = []
        self._pixels = pixels
        self._views: dict[Hashable, Any] = {}

    def view(self, function: Callable[..., View], *arguments: Hashable) -> View:
        """Return `function(self, *arguments)`, computed once for all descriptors of this image."""
        key = function, *arguments
        if key not in self._views:
            value = self._views[key] = function(self, *arguments)
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
        return cast(View, self._views[key])

    @property
    def pixels(self) -> Array:
        """H×W×3 uint8, contiguous."""
        return self.view(_pixels)

    @property
    def planes(self) -> Array:
        """3×H×W uint8, contiguous: the layout that pixel loops vectorise on."""
        return self.view(_planes)

    @property
    def grey(self) -> Array:
        """H×W uint8 luma, with the weights of ITU-R BT.601."""
        return self.view(_grey)

    def resized(self, width: int, height: int) -> "Image":
        """Return a copy of this size: area-averaged where it shrinks, bilinear where it grows."""
        if (width, height) == (self.width, self.height):
            return self
        return self.view(_resized, width, height)

    def resized_grey(self, width: int, height: int) -> Array:
        """Return `grey` at another size, at a third of the cost of resizing the colours."""
        return self.view(_resized_grey, width, height)

    def remark(self, text: str) -> None:
        """Note something about this image. The commands report on how many images it was noted."""
        self.remarks.append(text)


def _pixels(image: Image) -> Array:
    return np.ascontiguousarray(image._pixels).view()


def _planes(image: Image) -> Array:
    planes = np.empty((3, image.height, image.width), np.uint8)
    _split_channels(image.pixels.reshape(-1), planes.reshape(3, -1))
    return planes


def _grey(image: Image) -> Array:
    grey = np.empty((image.height, image.width), np.uint8)
    _luma(image.planes.reshape(3, -1), grey.reshape(-1))
    return grey


def _resized(image: Image, width: int, height: int) -> Image:
    planes = resample(image.planes, width, height)
    resized = Image(planes.transpose(1, 2, 0))
    resized._views[_planes,] = planes
    return resized


def _resized_grey(image: Image, width: int, height: int) -> Array:
    return np.asarray(resample(image.grey[None], width, height)[0])


@kernel(brief=True)
def _split_channels(interleaved: Array, planes: Array) -> None:
    red, green, blue = planes[0], planes[1], planes[2]
    for i in range(len(red)):
        red[i] = interleaved[3 * i]
        green[i] = interleaved[3 * i + 1]
        blue[i] = interleaved[3 * i + 2]


@kernel(brief=True)
def _luma(planes: Array, grey: Array) -> None:
    red, green, blue = planes[0], planes[1], planes[2]
    for i in range(len(grey)):
        grey[i] = np.int32(9798 * red[i] + 19235 * green[i] + 3735 * blue[i] + 16384) >> 15
