"""MPEG-7 colour structure: how often each colour appears in a sliding 8×8 window.

1. Subsample the image by the power of two that brings it nearest to 256×256.
2. Give each pixel one of 256 colours in HMMD space. Its spread, the largest channel less the
   smallest, picks one of five subspaces. Each subspace has equal levels of hue, in whole degrees,
   and of Sum, the rounded mean of those two channels. If the subspace's least spread is t, its
   levels of Sum run from t / 2 to 255 − t / 2.
3. For each colour, count the positions of the window that hold it at least once. In a region,
   only the pixels of the mask count.
4. For fewer bins, add the counts of the colours that merge, up to the number of positions.
5. Code each bin's share of the positions in 8 bits, more finely where it is small.

Step 2 divides in float32, which vectorises and is exact for every colour. Step 3 keeps one bit for
each window, and so handles 64 windows in one operation.
"""

import math
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from featfw import Array, Descriptor, Image, count_bits, invariants, kernel, param
from featfw.distances import Manhattan
from featfw_plugins.descriptors.drawing import color_bars
from featfw_plugins.descriptors.grid import at_least
from featfw_plugins.descriptors.masked import mask_of
from featfw_plugins.descriptors.mpeg7.hue import CHUNK, hue_terms
from featfw_plugins.descriptors.mpeg7.pictures import hmmd_color
from featfw_plugins.descriptors.mpeg7.standard import STANDARD

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WINDOW = 8

# These are the least spreads of four subspaces. The fifth, of greys, starts at 0.
_VIVID, _STRONG, _MUTED, _FAINT = 110, 60, 20, 6
# For each number of bins, these are the levels of hue and of Sum in each subspace, from vivid to
# grey. None marks a subspace that shares the bins of the one before.
_LEVELS: dict[int, list[tuple[int, int] | None]] = {
    256: [(16, 4), (16, 4), (16, 4), (4, 8), (1, 32)],
    128: [(8, 4), (8, 4), (8, 4), (4, 4), (1, 16)],
    64: [(8, 1), (8, 2), (4, 4), (4, 4), (1, 8)],
    32: [(4, 1), (4, 1), (4, 4), None, (1, 8)],
}
# Colours are numbered by subspace, then hue, then Sum, so each subspace starts at a running total.
_FIRST_VIVID, _FIRST_STRONG, _FIRST_MUTED, _FIRST_FAINT, _FIRST_GREY = 0, 64, 128, 192, 224

# Shares are coded in six ranges, each cut into equal levels. The first range holds only zero.
_PIECE_STARTS = np.array([0, 1e-12, 0.037, 0.08, 0.195, 0.32, 1])
_PIECE_LEVELS = np.array([1, 25, 20, 35, 35, 140])

# A tile of windows has one row for each bit of a word, and a width that bounds the scratch memory.
_TILE_ROWS, _TILE_COLUMNS = 64, 128


class ColorStructure(Descriptor):
    """Give, for each colour, the coded share of all 8×8 windows that hold it."""

    bins: Literal[32, 64, 128, 256] = param(64, "Tell this many colours apart.")

    source = STANDARD
    value_range = (0, 255)
    search_distance = Manhattan()
    invariants = tuple(
        invariant.where(
            "the image has from 8×8 to 131,071 pixels",
            applies=lambda pixels: pixels.shape[0] * pixels.shape[1] < 2**17,
            prepare=lambda pixels: np.tile(pixels, (*(-(-8 // n) for n in pixels.shape[:2]), 1)),
        )
        for invariant in (invariants.FLIPS, invariants.QUARTER_TURNS)
    )

    def names(self) -> list[str]:
        return [f"bin{index}" for index in range(self.bins)]

    def describe(self, image: Image) -> Array:
        samples, mask = _subsample(image)
        colors, counts = (
            np.empty((samples.height, samples.width), np.uint8),
            np.zeros(256, np.int64),
        )
        _count(samples.view(hue_terms), mask, colors, counts, *_scratch())
        windows = (samples.height - WINDOW + 1) * (samples.width - WINDOW + 1)
        values = np.zeros(self.bins, np.int64)
        _encode(counts, windows, _merged_bins(self.bins), values)
        return values

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        shares = np.interp(values, np.r_[0, _PIECE_LEVELS.cumsum()], _PIECE_STARTS) * (values > 0)
        color_bars(figure, shares, _bin_colors(self.bins), "Share of the 8×8 windows")


def _bin_colors(bins: int) -> Array:
    """Return the mean of the colours that merge in each bin."""
    bounds, colors = (255, _VIVID, _STRONG, _MUTED, _FAINT, 0), []
    for (most, least), (hues, sums) in zip(
        pairwise(bounds), filter(None, _LEVELS[256]), strict=True
    ):
        spread = (least + min(most, 2 * least)) / 2
        for hue, level in np.ndindex(hues, sums):
            middle = least / 2 + (level + 0.5) / sums * (255 - least)
            colors.append(hmmd_color((hue + 0.5) / hues, spread, middle))
    merged = _merged_bins(bins)
    return np.array([np.mean(np.array(colors)[merged == number], axis=0) for number in range(bins)])


def _subsample(image: Image) -> tuple[Image, Array | None]:
    """Return the pixels that step 1 keeps, and their mask. They are at least a window."""
    # This rounds log2(side / 256), where the side is that of a square with the image's area.
    step = 2 ** max(0, math.floor(math.log2(image.width * image.height) / 2 - 7.5))
    if step == 1:
        samples = at_least(image, WINDOW)
        return samples, mask_of(samples)
    height, width = max(1, image.height // step), max(1, image.width // step)
    samples = at_least(Image(image.pixels[: height * step : step, : width * step : step]), WINDOW)
    if (mask := mask_of(image)) is None:
        return samples, None
    rows = np.arange(samples.height) * height // samples.height * step
    columns = np.arange(samples.width) * width // samples.width * step
    return samples, mask[rows[:, None], columns]


def _scratch() -> tuple[Array, Array, Array]:
    """Return the arrays that `_quantise` and `_count_windows` work in."""
    words = np.zeros((256, _TILE_COLUMNS + WINDOW), np.uint64)
    return np.empty((3, CHUNK), np.int16), words, np.zeros(256, bool)


@kernel(fastmath=True)
def _count(
    terms: Array,
    mask: Array | None,
    colors: Array,
    counts: Array,
    lines: Array,
    words: Array,
    present: Array,
) -> None:
    """Do steps 2 and 3 in one call, so that the interpreter lock changes hands only once."""
    _quantise(terms, colors.reshape(-1), lines)
    _count_windows(mask, colors, counts, words, present)


@kernel(fastmath=True, stage=True)
def _quantise(terms: Array, colors: Array, lines: Array) -> None:
    """Give each pixel its colour of 256, in three loops so that each vectorises at its own width.

    Every pixel first gets the finest levels, 16 of hue and 32 of Sum. A subspace with fewer levels
    then drops their low bits.
    """
    short: Any = np.int16
    f = np.float32
    bounds, levels, degrees = lines[0], lines[1], lines[2]
    for start in range(0, len(colors), CHUNK):
        out = colors[start : start + CHUNK]
        largest, spreads, numerators = terms[0, start:], terms[1, start:], terms[2, start:]
        # Find the subspace's least spread t, and 2 · Sum − t.
        for i in range(len(out)):
            d = spreads[i]
            low = short(_MUTED) if d >= _MUTED else short(_FAINT) if d >= _FAINT else short(0)
            bounds[i] = short(_VIVID) if d >= _VIVID else short(_STRONG) if d >= _STRONG else low
            levels[i] = ((2 * largest[i] - d + 1) & -2) - bounds[i]
        # Divide, for the hue in degrees and the level of Sum, 32 (2 · Sum − t) // (2 (255 − t)).
        # The added quarter keeps an exact quotient from being rounded to just under itself.
        for i in range(len(out)):
            angle = (f(60) * f(numerators[i]) + f(0.25)) / max(f(spreads[i]), f(1))
            degrees[i] = np.int32(angle + f(0.5))
            levels[i] = np.int32((f(16) * f(levels[i]) + f(0.25)) / (f(255) - f(bounds[i])))
        # Number the colour. A level of hue is 45 / 2 degrees wide, and 360 degrees wraps to 0.
        for i in range(len(out)):
            hue = short(np.uint16(2 * degrees[i]) // np.uint16(45)) & 15
            d, level = spreads[i], min(levels[i], short(31))
            first = (
                short(_FIRST_VIVID)
                if d >= _VIVID
                else (short(_FIRST_STRONG) if d >= _STRONG else short(_FIRST_MUTED))
            )
            dull = (
                np.uint8(_FIRST_FAINT + (hue >> 2) * 8 + (level >> 2))
                if d >= _FAINT
                else np.uint8(_FIRST_GREY + level)
            )
            out[i] = np.uint8(first + hue * 4 + (level >> 3)) if d >= _MUTED else dull


@kernel(stage=True)
def _count_windows(
    mask: Array | None, colors: Array, counts: Array, words: Array, present: Array
) -> None:
    """Count for each colour the windows that hold it, a tile of windows at a time.

    In a tile, bit y of `words[color, x]` says that column x has the colour within the 8 rows from
    y. The OR of 8 neighbouring words then has one bit for each window that holds the colour.
    """
    rows, columns = colors.shape[0] - WINDOW + 1, colors.shape[1] - WINDOW + 1
    for top in range(0, rows, _TILE_ROWS):
        height = min(_TILE_ROWS, rows - top)
        for left in range(0, columns, _TILE_COLUMNS):
            width = min(_TILE_COLUMNS, columns - left)
            for y in range(height + WINDOW - 1):
                first, last = max(0, y - WINDOW + 1), min(y, height - 1)
                windows = np.uint64(((1 << (last - first + 1)) - 1) << first)
                line = colors[top + y, left : left + width + WINDOW - 1]
                for x in range(len(line)):
                    if mask is None or mask[top + y, left + x]:
                        words[line[x], x] |= windows
                for x in range(len(line)):  # In the loop above, these stores would stall it.
                    present[line[x]] = True
            for color in range(256):
                if present[color]:
                    row, total, present[color] = words[color], np.uint64(0), False
                    for x in range(width):
                        near = row[x] | row[x + 1] | row[x + 2] | row[x + 3]
                        total += count_bits(
                            near | row[x + 4] | row[x + 5] | row[x + 6] | row[x + 7]
                        )
                    counts[color] += np.int64(total)
                    for x in range(len(row)):
                        row[x] = 0


@cache
def _merged_bins(bins: int) -> Array:
    """Return which of `bins` bins each of the 256 colours falls in."""
    merged, first, hues, sums = [], 0, 0, 0
    for fine, levels in zip(_LEVELS[256], _LEVELS[bins], strict=True):
        assert fine is not None
        if levels:
            first += hues * sums
            hues, sums = levels
        hue, total = np.indices(fine).reshape(2, -1)
        merged.append(first + hue * hues // fine[0] * sums + total * sums // fine[1])
    return np.concatenate(merged)


@kernel(brief=True)
def _encode(counts: Array, windows: int, merged_bins: Array, values: Array) -> None:
    """Merge the counts into `values`, which start at zero, and replace each with its code."""
    for color in range(len(counts)):
        values[merged_bins[color]] += counts[color]
    for i in range(len(values)):
        share = min(values[i], windows) / windows
        piece, below = 0, 0
        while piece + 1 < len(_PIECE_LEVELS) and share >= _PIECE_STARTS[piece + 1]:
            below += _PIECE_LEVELS[piece]
            piece += 1
        slope = _PIECE_LEVELS[piece] / (_PIECE_STARTS[piece + 1] - _PIECE_STARTS[piece])
        values[i] = min(255, int(below + (share - _PIECE_STARTS[piece]) * slope))
