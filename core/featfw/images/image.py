"""The image that descriptors receive, which computes each shared view once."""

from collections.abc import Callable, Hashable
from contextvars import ContextVar
from typing import Any, cast

import numpy as np

from featfw.images.decode import load_pixels
from featfw.images.geometry import Size, reduced_size
from featfw.images.regions import Box, Regions
from featfw.images.rendering import stretched
from featfw.images.resample import nearest, resample
from featfw.support.arrays import Array, read_only
from featfw.support.errors import AmbiguousSamplesError, UsageError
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
    """An upright picture, or a region that is cut from one. Its arrays are read-only.

    It is made from a uint8 array of shape H×W, H×W×3 or H×W×4, as `describe` would read that.

    Attributes:
        mask: H×W booleans that mark a region's pixels, or None for a whole picture. The other
            pixels have the region's mean colour.
        is_masked: Whether it was cut along an outline, and is no plain box. Only then need a
            descriptor look at `mask`.
        bands: The bands of `samples` that `--bands` chose, counted from 1; or none.
    """

    def __init__(self, pixels: Array) -> None:
        loaded = load_pixels(pixels)
        bands = 1 if pixels.shape[2:] in ((), (1,)) else 3
        self._start(loaded.shape[1::-1], lambda: loaded, lambda: loaded[..., :bands])

    @classmethod
    def deferred(
        cls, size: Size, pixels: Callable[[], Array], samples: Callable[[], Array]
    ) -> Image:
        """Return an image whose pixels and samples are each made if and when they are used.

        The pixels of a grey picture may be given as H×W×1.
        """
        image = cls.__new__(cls)
        image._start(size, pixels, samples)
        return image

    def _start(self, size: Size, pixels: Callable[[], Array], samples: Callable[[], Array]) -> None:
        self._make_pixels, self._make_samples = pixels, samples
        self.width, self.height = size
        self.mask: Array | None = None
        self.is_masked = False
        self.bands: tuple[int, ...] = ()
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
        """H×W×3 uint8 in sRGB, contiguous."""
        return self.view(_pixels)

    @property
    def samples(self) -> Array:
        """H×W×bands in the file's own numbers, contiguous. A grey picture has one band."""
        return self.view(_samples)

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

    def cut(self, box: Box, mask: Array | None = None) -> Image:
        """Return a box of it. What a mask of that box leaves out is filled with the rest's mean."""
        pixels, samples, size = self._make_pixels, self._make_samples, (box.width, box.height)
        if size == (self.width, self.height) and (mask is None or mask.all()):
            return self._like(Image.deferred(size, pixels, samples))
        place = np.s_[box.y : box.y + box.height, box.x : box.x + box.width]
        region = Image.deferred(
            size, lambda: _filled(pixels()[place], mask), lambda: _filled(samples()[place], mask)
        )
        region.mask = read_only(np.ones(size[::-1], bool) if mask is None else mask)
        region.is_masked, region.bands = mask is not None, self.bands
        return region

    def reduced(self, max_side: int) -> Image:
        """Return it no longer than `max_side`, reduced as a photo is in decoding. 0 keeps all."""
        size = reduced_size((self.width, self.height), max_side)
        if size == (self.width, self.height):
            return self
        pixels = self._make_pixels
        return self._scaled(size, lambda: load_pixels(pixels(), max_side))

    def with_pixels(self, pixels: Array, mask: Array | None) -> Image:
        """Return it with other pixels, of any size, and their mask if it has an outline.

        Its samples follow the pixels, if they are 8-bit too.
        """

        def samples() -> Array:
            if self.samples.dtype != np.uint8 or self.samples.shape[2] not in (1, 3):
                raise UsageError("Only 8-bit pictures can be degraded, and not deeper samples.")
            return pixels[..., : self.samples.shape[2]]

        changed = Image.deferred((pixels.shape[1], pixels.shape[0]), lambda: pixels, samples)
        changed.bands = self.bands
        if mask is not None:
            regions = Regions.of_labels(mask)
            changed = changed.cut(regions.box(0), kept := regions.mask(0))
            changed.mask, changed.is_masked = read_only(cast(Array, kept)), True
        elif self.mask is not None:
            changed.mask = read_only(np.ones(pixels.shape[:2], bool))
        return changed

    @property
    def has_pixels(self) -> bool:
        """Whether it has pixels. It has none if its samples leave them open."""
        try:
            self.view(_made)
        except AmbiguousSamplesError:
            return False
        return True

    def to_look_at(self) -> Image:
        """Return it as it is, or else with a guess at the pixels that its samples leave open."""
        if self.has_pixels:
            return self
        return self._like(Image(stretched(self.samples)))

    def detached(self, name: str = "the image") -> Image:
        """Return a copy without views, which keeps no larger picture in memory."""
        samples, pixels, problem = self.samples.copy(), None, ""
        try:
            pixels = self.pixels.copy()
        except AmbiguousSamplesError as error:
            problem = str(error.naming(name))

        def known_pixels() -> Array:
            if pixels is None:
                raise AmbiguousSamplesError(problem)
            return pixels

        copy = Image.deferred((self.width, self.height), known_pixels, lambda: samples)
        return self._like(copy)

    def _scaled(self, size: Size, pixels: Callable[[], Array]) -> Image:
        """Return an image of another size with these pixels. Each sample is the nearest one."""
        samples = self._make_samples
        scaled = self._like(Image.deferred(size, pixels, lambda: nearest(samples(), size)))
        if self.mask is not None:
            shares = resample(self.mask[None] * np.uint8(255), *size)[0]
            # A thin region may cover half of no pixel, and still has to keep some.
            scaled.mask = read_only(shares >= min(128, shares.max()))
        return scaled

    def _like(self, other: Image) -> Image:
        """Give another image this one's mask and bands, and return it."""
        other.mask, other.is_masked, other.bands = self.mask, self.is_masked, self.bands
        return other

    def remark(self, text: str) -> None:
        """Note something about this image. The commands report on how many images it was noted."""
        remarks = _collected_remarks.get(self.remarks)
        if text not in remarks:
            remarks.append(text)


def _check_size(width: int, height: int) -> None:
    for side in (width, height):
        if not isinstance(side, (int, np.integer)) or side < 1:
            raise ValueError(f"a size is two integers from 1 up, not {width!r} by {height!r}")


def _pixels(image: Image) -> Array:
    made = image.view(_made)
    return np.ascontiguousarray(made.repeat(3, axis=2) if made.shape[2] == 1 else made).view()


def _made(image: Image) -> Array:
    return image._make_pixels().view()


def _samples(image: Image) -> Array:
    return np.ascontiguousarray(image._make_samples()).view()


def _filled(values: Array, mask: Array | None) -> Array:
    if mask is None:
        return values
    filled = np.array(values, order="C")
    rows, is_inside = filled.reshape(mask.size, -1), mask.ravel()
    inside = rows.compress(is_inside, axis=0)
    mean = np.einsum("pb->b", inside, dtype=float) / len(inside)
    np.copyto(
        rows, mean if rows.dtype.kind == "f" else np.rint(mean), "unsafe", ~is_inside[:, None]
    )
    return filled


def _planes(image: Image) -> Array:
    planes = np.empty((3, image.height, image.width), np.uint8)
    _split_channels(image.pixels.reshape(-1), planes.reshape(3, -1))
    return planes


def _grey(image: Image) -> Array:
    if image.view(_made).shape[2] == 1:
        return np.ascontiguousarray(image.view(_made)[..., 0])
    grey = np.empty((image.height, image.width), np.uint8)
    _luma(image.planes.reshape(3, -1), grey.reshape(-1))
    return grey


def _resized(image: Image, width: int, height: int) -> Image:
    planes = resample(image.planes, width, height)
    resized = image._scaled((width, height), lambda: planes.transpose(1, 2, 0))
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
