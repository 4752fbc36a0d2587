"""Histograms of local binary patterns."""

from functools import cached_property

import numpy as np

from featfw import Array, Descriptor, Image, invariants, kernel, param
from featfw_plugins.descriptors.texture.local_binary import lbp_codes

_CODES = np.arange(256, dtype=np.uint8)
_IS_UNIFORM = np.bitwise_count(_CODES ^ (_CODES << 1 | _CODES >> 7)) <= 2


class LocalBinaryPatterns(Descriptor):
    """Compare each pixel with its 8 neighbours, and give the share of each resulting code.

    The neighbours are the square's own pixels, not points interpolated on a circle, so that every
    comparison is between integers and every processor agrees.
    """

    uniform: bool = param(False, "Keep the 58 codes with at most two changes; pool the rest")
    grid: int = param(1, "Give a histogram for each cell of a grid × grid", minimum=1, maximum=8)
    scales: int = param(1, "How many sizes, each half the one before", minimum=1, maximum=5)

    source = "Ojala, Pietikäinen and Mäenpää 2002"
    value_range = (0, 1)
    invariants = (invariants.BRIGHTNESS_SHIFT,)

    @cached_property
    def _bins(self) -> Array:
        if not self.uniform:
            return _CODES
        bins = np.where(_IS_UNIFORM, _IS_UNIFORM.cumsum() - 1, _IS_UNIFORM.sum())
        return np.asarray(bins, np.uint8)

    def names(self) -> list[str]:
        codes = [*_CODES[_IS_UNIFORM], "other"] if self.uniform else list(_CODES)
        if self.grid == self.scales == 1:
            return [f"code{code}" for code in codes]
        cells = np.ndindex(self.scales, self.grid, self.grid)
        return [f"s{s}_r{row}c{column}_code{code}" for s, row, column in cells for code in codes]

    def describe(self, image: Image) -> Array:
        shares = np.zeros((self.scales, self.grid, self.grid, 59 if self.uniform else 256))
        for scale in range(self.scales):
            size = max(self.grid, image.width >> scale), max(self.grid, image.height >> scale)
            _count(image.view(lbp_codes, *size), self._bins, shares[scale])
        return shares.ravel()


@kernel()
def _count(codes: Array, bins: Array, shares: Array) -> None:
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
