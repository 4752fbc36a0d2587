"""MPEG-7 scalable colour: a Haar-transformed histogram in HSV.

1. Give each pixel a hue, a saturation and a value from 0 to 255. The value is its largest channel,
   and the saturation is its spread as a share of that.
2. Count the pixels in a 16×16 table, with a column for each of 16 hues, and a row for each of
   4 saturations within each of 4 values.
3. Round each cell's share of the pixels to 11 bits, and compress that to 4 bits.
4. Apply the Haar steps, each of which turns a pair of cells (a, b) into (a + b, b − a).
5. Read the table from coarse to fine. Subtract the standard's offset from each coefficient, and
   clip it to the standard's number of bits.

Step 1 uses no integer division, so it vectorises: the hue is divided in float32, which is exact
for every colour, and the saturation is found by three comparisons.
"""

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from featfw import Array, Descriptor, Image, invariants, kernel, param
from featfw.distances import Manhattan
from featfw_plugins.descriptors.masked import own_pixels
from featfw_plugins.descriptors.mpeg7.hue import CHUNK, hue_terms
from featfw_plugins.descriptors.mpeg7.pictures import draw_hsv_table
from featfw_plugins.descriptors.mpeg7.standard import STANDARD, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A hue's column is 255n // 6d // 16. The addend is half the least step of the dividend, and keeps
# an exact quotient from being rounded to just under itself.
_HUE_GAIN = 255 / (6 * 16)
_HUE_ADDEND = 0.5 / (6 * 16)

_WHOLE_SHARE = 2**11 - 1
_NEARLY_HALF = 0.49999  # The reference rounds a share that ends in .5 down.
# The 4-bit code grows as the share to the power 0.4, and reaches 15 at 40% of the pixels.
_RELATIVE_SHARES = np.arange(_WHOLE_SHARE + 1) / (0.4 * _WHOLE_SHARE)
_FOUR_BIT_CODES = np.minimum(15, np.floor(15 * _RELATIVE_SHARES**0.4 + 0.5)).astype(int)

_OFFSETS = table("scd", "offset")
_LIMITS = 2 ** (table("scd", "bits") - 1) - 1  # One of the bits is the sign.


class ScalableColor(Descriptor):
    """Give the Haar coefficients of a histogram of 16 hues × 4 saturations × 4 values.

    The reference library drops histogram bins when asked for fewer than 256 coefficients. This
    does not, so a shorter vector is a prefix of a longer one.
    """

    coefficients: Literal[16, 32, 64, 128, 256] = param(64, "Keep this many Haar coefficients.")

    source = STANDARD
    value_range = (-255, 255)
    search_distance = Manhattan()
    invariants = (invariants.PIXEL_ORDER, invariants.PIXEL_REPLICATION)

    def names(self) -> list[str]:
        return [f"haar{index}" for index in range(self.coefficients)]

    def describe(self, image: Image) -> Array:
        image = own_pixels(image)
        counts = _histogram(image.view(hue_terms))
        values = np.empty(self.coefficients, np.int64)
        _encode(counts, image.width * image.height, _HAAR_STEPS, _READ_ORDER, values)
        return values

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        """Undo steps 5 to 3. The differences that were not kept count as 0."""
        cells = np.zeros(256)
        cells[_READ_ORDER[: len(values)]] = values + _OFFSETS[: len(values)]
        for a, b in _HAAR_STEPS[::-1]:
            cells[a], cells[b] = (cells[a] - cells[b]) / 2, (cells[a] + cells[b]) / 2
        shares = cells.clip(0) ** (1 / 0.4)
        draw_hsv_table(figure, shares / (shares.sum() or 1))


@kernel(fastmath=True)
def _histogram(terms: Array) -> Array:
    """Return four partial histograms, so that a run of one colour does not wait on one counter."""
    short: Any = np.int16
    word: Any = np.uint16
    f = np.float32
    counts, cells = np.zeros((4, 256), np.uint32), np.empty(CHUNK, np.uint8)
    for start in range(0, terms.shape[1], CHUNK):
        values, spreads, numerators = (
            terms[0, start : start + CHUNK],
            terms[1, start:],
            terms[2, start:],
        )
        for i in range(len(values)):
            column = (f(_HUE_GAIN) * f(numerators[i]) + f(_HUE_ADDEND)) / f(
                max(spreads[i], short(1))
            )
            # The reference puts pure reds at the end of the hue circle, not at its start.
            pure_red = (numerators[i] == 0) & (spreads[i] > 0)
            hue = short(15) if pure_red else short(np.int32(column))
            scaled, value = word(255 * spreads[i]), max(word(values[i]), word(1))
            saturation = short(scaled >= word(64 * value)) + short(scaled >= word(128 * value))
            saturation += short(scaled >= word(192 * value))
            # The cell's index has the value in its top two bits, then the saturation, then the hue.
            cells[i] = (values[i] & 0b11000000) | (saturation << 4) | hue
        whole = len(values) // 4
        for i in range(whole):
            for part in range(4):
                counts[part, cells[4 * i + part]] += 1
        for i in range(4 * whole, len(values)):
            counts[0, cells[i]] += 1
    return counts


def _cells(rows: slice | list[int], columns: slice | list[int]) -> Array:
    """Return the flat indices of these rows and columns of the table, row by row."""
    return np.arange(256).reshape(16, 16)[rows][:, columns].ravel()


def _haar_plan() -> tuple[Array, Array]:
    """Return the pairs of table cells to combine, in order, and the order to read the cells in."""
    every, even, odd, fourth = slice(None), slice(0, 16, 2), slice(1, 16, 2), slice(0, 16, 4)
    top_rows, row = [0, 2, 8, 10], 16
    steps = [  # Each step lists the first cells of its pairs, and how far on the second ones are.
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


@kernel(brief=True)
def _encode(counts: Array, pixels: int, steps: Array, order: Array, values: Array) -> None:
    """Fill `values` with the first coefficients, by steps 3 to 5."""
    cells = np.empty(256, np.int64)
    for i in range(256):
        count = counts[0, i] + counts[1, i] + counts[2, i] + counts[3, i]
        cells[i] = _FOUR_BIT_CODES[int(_WHOLE_SHARE * count / pixels + _NEARLY_HALF)]
    for step in range(len(steps)):
        a, b = steps[step, 0], steps[step, 1]
        cells[a], cells[b] = cells[a] + cells[b], cells[b] - cells[a]
    for i in range(len(values)):
        values[i] = min(max(cells[order[i]] - _OFFSETS[i], -_LIMITS[i]), _LIMITS[i])
