"""Colour moments: each channel's mean, standard deviation and skew.

The skew is the cube root of the third central moment, so that all three have the channel's units.
One pass sums the powers of each pixel's difference from the cell's first, which keeps a flat cell
exact.
"""

import numpy as np

from featfw import Array, Descriptor, Image, Invariant, invariants, kernel, param
from featfw.distances import Manhattan
from featfw_plugins.descriptors.color.spaces import SPACES, SpaceName, channels
from featfw_plugins.descriptors.grid import GRID_HELP, at_least, cell_edges, on_grid
from featfw_plugins.descriptors.masked import by_cell, mask_of

# The cube root enlarges the rounding of a third moment that is nearly zero.
_ROUNDING = 0.01


class ColorMoments(Descriptor):
    """Give the mean, the standard deviation and the cube root of the third moment of each channel.

    Hue is taken as a number from 0 to 1, as in the paper, although it is an angle.
    """

    space: SpaceName = param("rgb", "The colour space.")
    grid: int = param(1, GRID_HELP, minimum=1, maximum=16)

    source = "Stricker and Orengo 1995"
    value_range = (-256, 442)
    search_distance = Manhattan(standardised=True)

    @property
    def invariants(self) -> tuple[Invariant, ...]:
        laws = (invariants.PIXEL_ORDER, invariants.PIXEL_REPLICATION) if self.grid == 1 else ()
        return tuple(law.within(_ROUNDING) for law in laws)

    def names(self) -> list[str]:
        names = [
            f"{c}_{moment}"
            for c in SPACES[self.space].channels
            for moment in ("mean", "std", "skew")
        ]
        return on_grid(names, self.grid)

    def describe(self, image: Image) -> Array:
        image = at_least(image, self.grid)
        planes = image.view(channels, self.space)
        if (mask := mask_of(image)) is not None:
            return by_cell(planes, mask, self.grid, _pooled)
        return _pooled(planes, self.grid)


def _pooled(planes: Array, grid: int = 1) -> Array:
    return _moments(planes, *(cell_edges(side, grid) for side in planes.shape[1:])).ravel()


@kernel(fastmath=True)
def _moments(planes: Array, rows: Array, columns: Array) -> Array:
    moments = np.empty((len(rows) - 1, len(columns) - 1, 3, 3))
    for row, column, channel in np.ndindex(moments.shape[:3]):
        left, right = columns[column], columns[column + 1]
        pivot = np.float64(planes[channel, rows[row], left])
        first = second = third = 0.0
        for y in range(rows[row], rows[row + 1]):
            line = planes[channel, y, left:right]
            for x in range(len(line)):
                offset = np.float64(line[x]) - pivot
                first += offset
                second += offset * offset
                third += offset * offset * offset
        pixels = (rows[row + 1] - rows[row]) * (right - left)
        mean, second, third = first / pixels, second / pixels, third / pixels
        out = moments[row, column, channel]
        out[0], out[1] = pivot + mean, np.sqrt(max(second - mean * mean, 0))
        out[2] = np.cbrt(third - 3 * mean * second + 2 * mean**3)
    return moments
