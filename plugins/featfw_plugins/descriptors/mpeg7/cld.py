"""MPEG-7 colour layout: the lowest frequencies of an 8×8 thumbnail.

1. Convert each pixel to whole numbers. With l = (0.299 R + 0.587 G + 0.114 B) / 256, they are
   Y = 16 + 219 l, Cb = 128 + 224 · 0.564 (B / 256 − l) and Cr = 128 + 224 · 0.713 (R / 256 − l).
2. Average each channel over an 8×8 grid of blocks, rounding down. In a region, only the pixels of
   the mask count, and a block with none takes the mean of the others.
3. Take each channel's orthonormal DCT, round it, and read it in JPEG's zigzag order.
4. Code the first coefficient (DC) in 6 bits and each later one (AC) in 5.

Steps 1 and 2 are one pass over the pixels in 32-bit numbers, and step 3 computes only the
coefficients that are kept.
"""

from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Descriptor, Image, invariants, kernel, param
from featfw_plugins.descriptors.grid import at_least
from featfw_plugins.descriptors.masked import mask_of
from featfw_plugins.descriptors.mpeg7.matching import LayoutDistance
from featfw_plugins.descriptors.mpeg7.pictures import draw_layout
from featfw_plugins.descriptors.mpeg7.standard import STANDARD

if TYPE_CHECKING:
    from matplotlib.figure import Figure

GRID = 8

_EMPTY = -1


def _integer_form(gain: Fraction, offset: int) -> tuple[int, int, int]:
    """Return a, b and c such that (a·v + b) // c is offset + gain · v / 256,000, rounded.

    The 256 is that of step 1, and v counts thousandths so that the weights of l are whole.
    """
    a, c = (gain / 256_000).as_integer_ratio()
    return a, offset * c + c // 2, c


_Y_GAIN, _Y_OFFSET, _Y_DIVISOR = _integer_form(Fraction(219), 16)
_CB_GAIN, _CB_OFFSET, _CB_DIVISOR = _integer_form(224 * Fraction("0.564"), 128)
_CR_GAIN, _CR_OFFSET, _CR_DIVISOR = _integer_form(224 * Fraction("0.713"), 128)

# Row k is the cosine with k half-cycles across the grid, scaled to unit length.
_DCT = np.cos(np.pi * np.outer(np.arange(GRID), np.arange(GRID) + 0.5) / GRID) / 2
_DCT[0] /= np.sqrt(2)
# The zigzag takes the anti-diagonals in turn, running down the odd ones and up the even ones.
_ZIGZAG = np.array(
    sorted(np.ndindex(GRID, GRID), key=lambda at: (sum(at), at[0] if sum(at) % 2 else at[1]))
)
# The reference's cosines have seven digits, which enlarges its coefficients by this factor. With
# its addend of just under a half, that decides which way a coefficient ending in .5 is rounded.
_COSINE_BIAS = 1 + 5.3e-8
_NEARLY_HALF = 0.499999


def _piecewise(*pieces: tuple[int, int, int]) -> Array:
    """Return a code for each of 0 to 255, from rising (lower bound, first code, step) pieces."""
    codes = np.zeros(256, np.int64)
    for bound, first, step in pieces:
        codes[bound:] = first + np.arange(256 - bound) // step
    return codes


# These give the DC code of a channel's mean, in steps that are finest around the middle level.
_LUMA_DC = _piecewise((0, 0, 4), (64, 16, 2), (96, 32, 1), (160, 96, 2), (192, 112, 4)) // 2
_CHROMA_DC = _piecewise(
    (64, 0, 4), (96, 8, 2), (112, 16, 1), (144, 48, 2), (160, 56, 4), (192, 63, 256)
)

# An AC coefficient is clipped to this range, and then compressed to −128…123. The shift
# is 128 to make it positive, and half a step so that dividing by the step rounds to the nearest.
_AC_LEAST, _AC_MOST = -256, 239
_AC_STEP = 8
_AC_SHIFT = 128 + _AC_STEP // 2


class ColorLayout(Descriptor):
    """Give the coded low frequencies of an 8×8 thumbnail, for Y, then Cb, then Cr.

    Unlike the reference, it converts colours in exact fractions, so no tie depends on rounding.
    """

    y: int = param(10, "Keep this many coefficients of the brightness, Y.", minimum=1, maximum=64)
    c: int = param(6, "Keep this many coefficients each of Cb and Cr.", minimum=1, maximum=64)

    source = STANDARD
    value_range = (0, 63)
    invariants = (
        invariants.PIXEL_REPLICATION.where(
            "the sides are multiples of 8",
            prepare=lambda p: np.pad(p, [(0, -len(p) % 8), (0, -p.shape[1] % 8), (0, 0)], "edge"),
        ),
    )

    @property
    def search_distance(self) -> LayoutDistance:
        return LayoutDistance(self.y, self.c, self.c)

    def names(self) -> list[str]:
        channels = ("y", self.y), ("cb", self.c), ("cr", self.c)
        return [f"{channel}{index}" for channel, count in channels for index in range(count)]

    def describe(self, image: Image) -> Array:
        image, means = at_least(image, GRID), np.empty((3, GRID, GRID), np.int64)
        _block_means(image.planes, mask_of(image), np.zeros((3, image.width), np.uint32), means)
        if image.is_masked:
            is_empty = means[0] == _EMPTY
            means[:, is_empty] = means[:, ~is_empty].sum(axis=1, keepdims=True) // np.sum(~is_empty)
        values = np.empty(self.y + 2 * self.c, np.int64)
        _encode(means, self.y, self.c, values)
        return values

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        channels = np.split(values.astype(int), [self.y, self.y + self.c])
        draw_layout(figure, image, np.dstack([_decoded(c, not n) for n, c in enumerate(channels)]))


def _decoded(codes: Array, is_luma: bool) -> Array:
    """Return the 8×8 channel that codes stand for, by undoing steps 4 and 3."""
    coefficients, levels = np.zeros((GRID, GRID)), np.arange(256)
    coefficients[0, 0] = GRID * np.interp(codes[0], _LUMA_DC if is_luma else _CHROMA_DC, levels)
    compressed = _AC_STEP * codes[1:] - 128
    sizes = np.interp(abs(compressed), [0, 64, 96, 128], [0, 64, 128, 256]) * (2 if is_luma else 1)
    coefficients[tuple(_ZIGZAG[1 : len(codes)].T)] = np.copysign(sizes, compressed)
    return np.asarray(_DCT.T @ coefficients @ _DCT)


@kernel(fastmath=True)
def _block_means(planes: Array, mask: Array | None, sums: Array, means: Array) -> None:
    """Fill the thumbnail, 3 × GRID × GRID. Pixel x lies in block GRID · x // width.

    `sums`, which starts at zero, takes the sum of each column within one row of blocks.
    """
    _, height, width = planes.shape
    luma, cb, cr = sums[0], sums[1], sums[2]
    f, u = np.float32, np.uint32
    for row in range(GRID):
        top, bottom = -(-row * height // GRID), -(-(row + 1) * height // GRID)
        for y in range(top, bottom):
            red, green, blue = planes[0, y], planes[1, y], planes[2, y]
            for x in range(width):
                if mask is not None and not mask[y, x]:
                    continue
                # These are exact in float32, which keeps the compiler from using 64-bit lanes.
                r, g, b = f(red[x]), f(green[x]), f(blue[x])
                level = f(299) * r + f(587) * g + f(114) * b
                bluer, redder = np.int32(f(1000) * b - level), np.int32(f(1000) * r - level)
                luma[x] += u(_Y_GAIN * np.int32(level) + _Y_OFFSET) // u(_Y_DIVISOR)
                cb[x] += u(_CB_GAIN * bluer + _CB_OFFSET) // u(_CB_DIVISOR)
                cr[x] += u(_CR_GAIN * redder + _CR_OFFSET) // u(_CR_DIVISOR)
        for column in range(GRID):
            left, right = -(-column * width // GRID), -(-(column + 1) * width // GRID)
            pixels = (bottom - top) * (right - left)
            if mask is not None:
                pixels = int(mask[top:bottom, left:right].sum())
            for channel in range(3):
                total, block = 0, sums[channel, left:right]
                for x in range(len(block)):
                    total += block[x]
                    block[x] = 0
                means[channel, row, column] = total // pixels if pixels else _EMPTY


@kernel(brief=True)
def _encode(means: Array, luma_count: int, chroma_count: int, values: Array) -> None:
    """Fill `values` with the codes of each channel's first coefficients."""
    done = 0
    for channel in range(3):
        for index in range(chroma_count if channel else luma_count):
            down, across = _ZIGZAG[index, 0], _ZIGZAG[index, 1]
            exact = 0.0
            for y in range(GRID):
                for x in range(GRID):
                    exact += _DCT[down, y] * _DCT[across, x] * means[channel, y, x]
            coefficient = int(np.floor(exact * _COSINE_BIAS + _NEARLY_HALF))
            if index == 0:
                level = coefficient // GRID  # The DC coefficient is GRID times the mean.
                values[done] = _CHROMA_DC[level] if channel else _LUMA_DC[level]
            else:
                scaled = coefficient if channel else int(coefficient / 2)
                clipped = min(max(scaled, _AC_LEAST), _AC_MOST)
                # A size counts in full up to 64, by halves up to 128, and by quarters beyond.
                size = abs(clipped)
                size = 64 + size // 4 if size > 127 else 32 + size // 2 if size > 63 else size
                values[done] = ((size if clipped > 0 else -size) + _AC_SHIFT) // _AC_STEP
            done += 1
