"""The image that descriptors receive, which computes each shared view once."""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from typing import Any, cast

import numpy as np

from featfw.images.decode import load_pixels
from featfw.images.resample import resample
from featfw.support.arrays import Array
from featfw.support.kernels import kernel

# Where this thread's remarks go. They follow the work and not the image, since a descriptor may
# remark on any image that it derives from the one it was given.
_collected_remarks: ContextVar[list[str]] = ContextVar("collected_remarks")


def with_remarks[View](function: Callable[..., View], *arguments: object) -> tuple[View, list[str]]:
    """Return `function(*arguments)`, and the remarks that it made on any image."""
    remarks: list[str] = []
    outer = _collected_remarks.set(remarks)
    try:
        return function(*arguments), remarks
    finally:
        _collected_remarks.reset(outer)


class Image:
    """An upright 8-bit sRGB picture. Its arrays are read-only.

    It is made from a uint8 array of shape H×W, H×W×3 or H×W×4, as `describe` would read that.
    """

    def __init__(self, pixels: Array) -> None:
        self._pixels = load_pixels(pixels)
        self.height, self.width = self._pixels.shape[:2]
        self.remarks: list[str] = []
        self._views: dict[Hashable, tuple[Any, list[str]]] = {}

    def view[View](self, function: Callable[..., View], *arguments: Hashable) -> View:
        """Return `function(self, *arguments)`, computed once for all descriptors of this image.

        Every caller gets the remarks that the function made.
        """
        key = function, *arguments
        if (known := self._views.get(key)) is None:
            known = self._views[key] = with_remarks(function, self, *arguments)
            if isinstance(known[0], np.ndarray):
                known[0].setflags(write=False)
        value, remarks = known
        for text in remarks:
            self.remark(text)
        return cast(View, value)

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

    def resized(self, width: int, height: int) -> Image:
        """Return a copy of this size: area-averaged where it shrinks, bilinear where it grows."""
        _check_size(width, height)
        if (width, height) == (self.width, self.height):
            return self
        return self.view(_resized, width, height)

    def resized_grey(self, width: int, height: int) -> Array:
        """Return `grey` at another size, at a third of the cost of resizing the colours."""
        _check_size(width, height)
        return self.view(_resized_grey, width, height)

    def remark(self, text: str) -> None:
        """Note something about this image. The commands report on how many images it was noted."""
        remarks = _collected_remarks.get(self.remarks)
        if text not in remarks:
            remarks.append(text)


def _check_size(width: int, height: int) -> None:
    for side in (width, height):
        if not isinstance(side, int | np.integer) or side < 1:
            raise ValueError(f"a size is two integers from 1 up, not {width!r} by {height!r}")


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
    resized._views[_planes,] = planes, []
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
