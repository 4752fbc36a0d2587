"""MPEG-7 colour layout: the lowest frequencies of an 8×8 thumbnail in YCbCr."""

import numpy as np

from featfw import Array, Descriptor, Image, invariants, kernel, param
from featfw_plugins.descriptors.mpeg7.standard import STANDARD, at_least

GRID = 8

_DCT = np.cos(np.pi * np.outer(np.arange(GRID), np.arange(GRID) + 0.5) / GRID) / 2
_DCT[0] /= np.sqrt(2)
_ZIGZAG = np.array(
    sorted(np.ndindex(GRID, GRID), key=lambda at: (sum(at), at[0] if sum(at) % 2 else at[1]))
)
# The reference's cosines have seven digits. This factor stands for them and decides exact ties.
_COSINE_BIAS = 1 + 5.3e-8


def _piecewise(*pieces: tuple[int, int, int]) -> Array:
    """Return a code for each of 0 to 255, from rising (lower bound, first code, step) pieces."""
    codes = np.zeros(256, np.int64)
    for bound, first, step in pieces:
        codes[bound:] = first + np.arange(256 - bound) // step
    return codes


_LUMA_DC = _piecewise((0, 0, 4), (64, 16, 2), (96, 32, 1), (160, 96, 2), (192, 112, 4)) // 2
_CHROMA_DC = _piecewise(
    (64, 0, 4), (96, 8, 2), (112, 16, 1), (144, 48, 2), (160, 56, 4), (192, 63, 256)
)


class ColorLayout(Descriptor):
    """Average YCbCr over an 8×8 grid, take its DCT in zigzag order, and code the coefficients."""

    y: int = param(10, "Coefficients of Y", minimum=1, maximum=64)
    c: int = param(6, "Coefficients of Cb, and of Cr", minimum=1, maximum=64)

    source = STANDARD
    value_range = (0, 63)
    invariants = (
        invariants.PIXEL_REPLICATION.where(
            "the sides are multiples of 8",
            prepare=lambda p: np.pad(p, [(0, -len(p) % 8), (0, -p.shape[1] % 8), (0, 0)], "edge"),
        ),
    )

    def names(self) -> list[str]:
        channels = ("y", self.y), ("cb", self.c), ("cr", self.c)
        return [f"{channel}{index}" for channel, count in channels for index in range(count)]

    def describe(self, image: Image) -> Array:
        values = np.empty(self.y + 2 * self.c, np.int64)
        _encode(_block_means(at_least(image, GRID).planes), self.y, self.c, values)
        return values


@kernel()
def _block_means(planes: Array) -> Array:
    """Convert with the standard's decimal constants as exact fractions, all within 32 bits."""
    _, height, width = planes.shape
    means = np.empty((3, GRID, GRID), np.int64)
    u = np.uint32
    for row in range(GRID):
        top, bottom = -(-row * height // GRID), -(-(row + 1) * height // GRID)
        luma, blueness, redness = np.zeros(width, u), np.zeros(width, u), np.zeros(width, u)
        for y in range(top, bottom):
            red, green, blue = planes[0, y], planes[1, y], planes[2, y]
            for x in range(width):
                level = 299 * red[x] + 587 * green[x] + 114 * blue[x]
                luma[x] += u(219 * level + 4_224_000) // u(256_000)
                blueness[x] += u(987 * (1000 * blue[x] - level) + 257_000_000) // u(2_000_000)
                redness[x] += u(4991 * (1000 * red[x] - level) + 1_028_000_000) // u(8_000_000)
        for column in range(GRID):
            left, right = -(-column * width // GRID), -(-(column + 1) * width // GRID)
            for channel, sums in enumerate((luma, blueness, redness)):
                total = 0
                for x in range(left, right):
                    total += sums[x]
                means[channel, row, column] = total // ((bottom - top) * (right - left))
    return means


@kernel(brief=True)
def _encode(means: Array, luma_count: int, chroma_count: int, values: Array) -> None:
    done = 0
    for channel in range(3):
        for index in range(chroma_count if channel else luma_count):
            down, across = _ZIGZAG[index, 0], _ZIGZAG[index, 1]
            exact = 0.0
            for y in range(GRID):
                for x in range(GRID):
                    exact += _DCT[down, y] * _DCT[across, x] * means[channel, y, x]
            coefficient = int(np.floor(exact * _COSINE_BIAS + 0.499999))
            if index == 0:
                level = coefficient // 8
                values[done] = _CHROMA_DC[level] if channel else _LUMA_DC[level]
            else:
                clipped = min(max(coefficient if channel else int(coefficient / 2), -256), 239)
                size = abs(clipped)
                size = 64 + size // 4 if size > 127 else 32 + size // 2 if size > 63 else size
                values[done] = ((size if clipped > 0 else -size) + 132) // 8
            done += 1
