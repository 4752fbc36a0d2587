"""MPEG-7 scalable colour: a Haar-transformed histogram in HSV."""

from typing import Any, Literal

import numpy as np

from featfw import Array, Descriptor, Image, invariants, kernel, param
from featfw_plugins.descriptors.mpeg7.standard import STANDARD, hue_terms, table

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
        counts = _histogram(image.view(hue_terms))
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
def _histogram(terms: Array) -> Array:
    """Return four partial histograms, so that a run of one colour does not wait on one counter."""
    short: Any = np.int16
    word: Any = np.uint16
    f = np.float32
    counts, cells = np.zeros((4, 256), np.uint32), np.empty(_CHUNK, np.uint8)
    for start in range(0, terms.shape[1], _CHUNK):
        values, spreads, numerators = (
            terms[0, start : start + _CHUNK],
            terms[1, start:],
            terms[2, start:],
        )
        for i in range(len(values)):
            # 255n // 6d // 16. The addend keeps an exact quotient from rounding to just under it.
            turns = (f(255 / 96) * f(numerators[i]) + f(1 / 192)) / f(max(spreads[i], short(1)))
            pure_red = (numerators[i] == 0) & (spreads[i] > 0)  # These end the hue circle.
            hue = short(15) if pure_red else short(np.int32(turns))
            scaled, value = word(255 * spreads[i]), max(word(values[i]), word(1))
            saturation = short(scaled >= word(64 * value)) + short(scaled >= word(128 * value))
            saturation += short(scaled >= word(192 * value))
            cells[i] = (values[i] & 192) | (saturation << 4) | hue
        whole = len(values) // 4
        for i in range(whole):
            for part in range(4):
                counts[part, cells[4 * i + part]] += 1
        for i in range(4 * whole, len(values)):
            counts[0, cells[i]] += 1
    return counts


@kernel(brief=True)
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
