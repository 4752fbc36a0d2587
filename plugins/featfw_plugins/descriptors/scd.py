"""MPEG-7 scalable colour: a Haar-transformed histogram in HSV."""

from typing import Literal

import numpy as np

from featfw import Array, Descriptor, Image, invariants, kernel, param
from featfw_plugins.maths.mpeg7 import STANDARD, hue_terms, table

_OFFSETS = table("scd", "offset")
_LIMITS = 2 ** (table("scd", "bits") - 1) - 1
_FOUR_BIT_CODES = np.minimum(15, np.floor(15 * (np.arange(2048) / 818.8) ** 0.4 + 0.5)).astype(int)
_CHUNK = 2048


class ScalableColor(Descriptor):
    """Count pixels in 16 hues × 4 saturations × 4 values, code each share in 4 bits, transform.

    The reference library drops histogram bins when asked for fewer than 256 coefficients. This
    does not, so a shorter vector is a prefix of a longer one.
    """

    coefficients: Literal[16, 32, 64, 128, 256] = param(64, "How many Haar coefficients to keep")

    source = STANDARD
    value_range = (-255, 255)
    invariants = (invariants.PIXEL_ORDER, invariants.PIXEL_REPLICATION)

    def names(self) -> list[str]:
        return [f"haar{index}" for index in range(self.coefficients)]

    def describe(self, image: Image) -> Array:
        counts = _histogram(image.planes.reshape(3, -1))
        values = np.empty(self.coefficients, np.int64)
        _encode(counts, image.width * image.height, _HAAR_STEPS, _READ_ORDER, values)
        return values


def _cells(rows: slice | list[int], columns: slice | list[int]) -> Array:
    return np.arange(256).reshape(16, 16)[rows][:, columns].ravel()


def _haar_plan() -> tuple[Array, Array]:
    """Return the pairs of table cells to combine, in order, and the order to read the cells in."""
    every, even, odd, fourth = slice(None), slice(0, 16, 2), slice(1, 16, 2), slice(0, 16, 4)
    top_rows, row = [0, 2, 8, 10], 16
    steps = [  # The first cell of each pair, and how far on the second is.
        (_cells(every, even), 1),
        (_cells(even, even), row),
        (_cells(top_rows, even), 4 * row),
        (_cells(top_rows, fourth), 2),
        (_cells([0, 8], fourth), 2 * row),
        (_cells([0], fourth), 8 * row),
        (_cells([0], [0, 8]), 4),
        (_cells([0], [0]), 8),
    ]
    groups = [
        _cells(top_rows, fourth),
        _cells(top_rows, slice(2, 16, 4)),
        _cells([4, 6, 12, 14], even),
        _cells(odd, even),
        _cells(every, odd),
    ]
    pairs = [np.column_stack([cells, cells + distance]) for cells, distance in steps]
    return np.concatenate(pairs), np.concatenate(groups)


_HAAR_STEPS, _READ_ORDER = _haar_plan()


@kernel(fastmath=True)
def _histogram(planes: Array) -> Array:
    """Return four partial histograms, so that a run of one colour does not wait on one counter."""
    counts = np.empty((4, 256), np.uint32)
    for i in range(counts.size):
        counts[i >> 8, i & 255] = 0
    cells = np.empty(_CHUNK, np.uint8)
    one, half = np.float32(1), np.float32(0.5)
    for start in range(0, planes.shape[1], _CHUNK):
        red = planes[0, start : start + _CHUNK]
        green, blue = planes[1, start:], planes[2, start:]
        for i in range(len(red)):
            r, g, b = np.float32(red[i]), np.float32(green[i]), np.float32(blue[i])
            value, spread, numerator = hue_terms(r, g, b)
            turn = np.float32(6) * spread
            numerator = turn if numerator == 0 else numerator  # Pure reds end the hue circle.
            # The half keeps an exact quotient from being rounded to just under a whole number.
            hue = (np.float32(255) * numerator + half) / (np.float32(16) * max(turn, one))
            saturation = (np.float32(255) * spread + half) / (np.float32(64) * max(value, one))
            cells[i] = (np.int32(value) & 192) | (np.int32(saturation) << 4) | np.int32(hue)
        whole = len(red) // 4
        for i in range(whole):
            for part in range(4):
                counts[part, cells[4 * i + part]] += 1
        for i in range(4 * whole, len(red)):
            counts[0, cells[i]] += 1
    return counts


@kernel()
def _encode(counts: Array, pixels: int, steps: Array, order: Array, values: Array) -> None:
    cells = np.empty(256, np.int64)
    for i in range(256):
        count = counts[0, i] + counts[1, i] + counts[2, i] + counts[3, i]
        cells[i] = _FOUR_BIT_CODES[int(2047 * count / pixels + 0.49999)]
    for step in range(len(steps)):
        a, b = steps[step, 0], steps[step, 1]
        cells[a], cells[b] = cells[a] + cells[b], cells[b] - cells[a]
    for i in range(len(values)):
        values[i] = min(max(cells[order[i]] - _OFFSETS[i], -_LIMITS[i]), _LIMITS[i])
