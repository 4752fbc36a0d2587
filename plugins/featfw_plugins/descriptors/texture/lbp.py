"""Local binary patterns: histograms of how pixels compare with their neighbours.

1. Give each pixel of the grey image a code of 8 bits. Bit 0 is set if its right neighbour is at
   least as bright, and the other neighbours follow anticlockwise. Edge pixels repeat outwards.
2. Optionally, pool the codes that are not uniform. A code is uniform if its bits change at most
   twice on the way round the circle.
3. Give each code's share of the pixels, for each cell of a grid and each size of the image.
   In a region, those pixels count whose neighbours are all inside, if there are any.

Pooling is applied to the 256 counts, not to every pixel, so it costs next to nothing.
"""

from functools import cached_property

import numpy as np

from featfw import Array, Descriptor, Image, invariants, kernel, param
from featfw.distances import Cosine
from featfw_plugins.descriptors.masked import by_cell

_CODES = np.arange(256, dtype=np.uint8)
_IS_UNIFORM = np.bitwise_count(_CODES ^ (_CODES << 1 | _CODES >> 7)) <= 2
_UNIFORM_CODES = int(_IS_UNIFORM.sum())


class LocalBinaryPatterns(Descriptor):
    """Compare each pixel with its 8 neighbours, and give the share of each resulting code.

    The neighbours are the square's own pixels, not points interpolated on a circle, so that every
    comparison is between integers and every processor agrees.
    """

    uniform: bool = param(False, "Keep the 58 codes with at most two changes, and pool the rest.")
    grid: int = param(
        1, "Cut each side into this many cells, each with a histogram.", minimum=1, maximum=8
    )
    scales: int = param(1, "Use this many sizes, each half the one before.", minimum=1, maximum=5)

    source = "Ojala, Pietikäinen and Mäenpää 2002"
    value_range = (0, 1)
    search_distance = Cosine(standardised=True)
    invariants = (invariants.BRIGHTNESS_SHIFT,)

    @cached_property
    def _bins(self) -> Array:
        """The bin that each code is counted in."""
        if not self.uniform:
            return _CODES
        bins = np.where(_IS_UNIFORM, _IS_UNIFORM.cumsum() - 1, _UNIFORM_CODES)
        return np.asarray(bins, np.uint8)

    def names(self) -> list[str]:
        codes = [*_CODES[_IS_UNIFORM], "other"] if self.uniform else list(_CODES)
        if self.grid == self.scales == 1:
            return [f"code{code}" for code in codes]
        cells = np.ndindex(self.scales, self.grid, self.grid)
        return [f"s{s}_r{row}c{column}_code{code}" for s, row, column in cells for code in codes]

    def describe(self, image: Image) -> Array:
        shares = []
        for scale in range(self.scales):
            size = max(self.grid, image.width >> scale), max(self.grid, image.height >> scale)
            codes = image.view(lbp_codes, *size)
            if image.is_masked:
                shares.append(by_cell(codes, _inner(image.resized(*size)), self.grid, self._pooled))
            else:
                shares.append(self._pooled(codes, self.grid))
        return np.concatenate(shares)

    def _pooled(self, codes: Array, grid: int = 1) -> Array:
        shares = np.zeros((grid, grid, _UNIFORM_CODES + 1 if self.uniform else len(_CODES)))
        _count(codes, self._bins, shares)
        return shares.ravel()


def _inner(image: Image) -> Array:
    """Return the pixels of a region whose neighbours are inside too, or else all its pixels."""
    mask = np.asarray(image.mask)
    padded = np.pad(mask, 1, "edge")
    across = padded[:, :-2] & padded[:, 1:-1] & padded[:, 2:]
    inner = across[:-2] & across[1:-1] & across[2:]
    return np.asarray(inner if inner.any() else mask)


def lbp_codes(image: Image, width: int, height: int) -> Array:
    """Return each pixel's code at this size. Call it through `Image.view` to share the result."""
    return _codes(image.resized_grey(width, height))


@kernel()
def _codes(grey: Array) -> Array:
    height, width = grey.shape
    padded = np.empty((height + 2, width + 2), np.uint8)
    for y in range(height + 2):
        source, row = grey[min(max(y - 1, 0), height - 1)], padded[y]
        for x in range(width):
            row[x + 1] = source[x]
        row[0], row[width + 1] = source[0], source[width - 1]
    codes = np.empty((height, width), np.uint8)
    for y in range(height):
        above, level, below, out = padded[y], padded[y + 1], padded[y + 2], codes[y]
        for x in range(width):
            centre = level[x + 1]
            out[x] = (
                (level[x + 2] >= centre)
                | (above[x + 2] >= centre) << 1
                | (above[x + 1] >= centre) << 2
                | (above[x] >= centre) << 3
                | (level[x] >= centre) << 4
                | (below[x] >= centre) << 5
                | (below[x + 1] >= centre) << 6
                | (below[x + 2] >= centre) << 7
            )
    return codes


@kernel()
def _count(codes: Array, bins: Array, shares: Array) -> None:
    """Add each code's share of each cell to its bin in `shares`, which is grid × grid × bins."""
    height, width = codes.shape
    grid = len(shares)
    for row in range(grid):
        top, bottom = row * height // grid, (row + 1) * height // grid
        for column in range(grid):
            left, right = column * width // grid, (column + 1) * width // grid
            counts = np.zeros(256, np.uint32)
            for y in range(top, bottom):
                line = codes[y, left:right]
                for x in range(len(line)):
                    counts[line[x]] += 1
            for code in range(256):
                shares[row, column, bins[code]] += counts[code] / ((bottom - top) * (right - left))
