"""Finding how a picture was probably resized to make a copy of it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image as Pillow

from featfw import Array
from featfw_plugins.copy_detectors.examination.pixels import Size, grey, size_of

# The ways of resizing are tried on one window with this side.
_WINDOW = 160

type Window = tuple[slice, slice]
type Box = tuple[float, float, float, float]
type Resizer = Callable[[Pillow.Image, Size, Box], Pillow.Image]


def _filtered(resampling: Pillow.Resampling) -> Resizer:
    return lambda picture, size, box: picture.resize(size, resampling, box)


def _interpolated(picture: Pillow.Image, size: Size, box: Box) -> Pillow.Image:
    """Resize without smoothing first, as OpenCV and many browsers do."""
    return picture.transform(size, Pillow.Transform.EXTENT, box, Pillow.Resampling.BILINEAR)


_FILTERS = "BICUBIC", "LANCZOS", "BILINEAR", "BOX", "NEAREST"
_RESIZERS = *(_filtered(Pillow.Resampling[name]) for name in _FILTERS), _interpolated


class Resizing(NamedTuple):
    """A way of resizing, tried on one window of a copy.

    Attributes:
        made: What it makes of the source in that window, in grey.
        found: What the copy has there.
    """

    resize: Resizer
    window: Window
    made: Array
    found: Array

    @property
    def miss(self) -> float:
        """The root mean square of what differs, in levels."""
        return float(cv2.norm(self.made, self.found) / math.sqrt(self.made.size))

    def applied(self, source: Array, size: Size) -> Array:
        """Return a whole picture, resized in this way."""
        if size_of(source) == size:
            return source
        return np.asarray(self.resize(Pillow.fromarray(source), size, (0, 0, *size_of(source))))


def closest_resizing(source: Array, copy: Array, window: Window | None = None) -> Resizing:
    """Return the way of resizing `source` that comes closest to `copy`, where that is busiest."""
    rows, columns = window = window or _busiest_window(copy)
    found = grey(copy[window])
    if source.shape == copy.shape:
        return Resizing(_RESIZERS[0], window, grey(source[window]), found)
    scales = np.divide(size_of(source), size_of(copy))
    box = np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) * scales
    # Only the part that a filter reaches is handed to Pillow, which copies it.
    reach = 4 * max(1, scales.max())
    left, top = (box[0] - reach).clip(0).astype(int)
    right, bottom = (box[1] + reach).astype(int)
    part = Pillow.fromarray(grey(source[top:bottom, left:right]))
    corners = tuple(np.minimum(box - [left, top], part.size).ravel().tolist())
    tries = (
        Resizing(resize, window, np.asarray(resize(part, size_of(found), corners)), found)
        for resize in _RESIZERS
    )
    # Compression drops the finest detail, which would favour a soft filter. So it is left out.
    return min(
        tries, key=lambda tried: cv2.norm(cv2.pyrDown(tried.made.astype(np.float32) - found))
    )


def _busiest_window(picture: Array) -> Window:
    """Return the rows and columns of the square with the most edges. It starts on JPEG's grid."""
    side, step = _WINDOW, 4
    edges = abs(cv2.Laplacian(np.ascontiguousarray(picture[::step, ::step, 1]), cv2.CV_32F))
    sums = cv2.blur(edges, (side // step,) * 2, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT)
    starts = np.array(np.unravel_index(sums.argmax(), sums.shape)) * step // 16 * 16
    rows, columns = (
        slice(start, min(start + side, length))
        for start, length in zip(starts.tolist(), picture.shape[:2], strict=True)
    )
    return rows, columns
