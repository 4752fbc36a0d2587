"""Colour histogram: the share of the pixels in each box of a colour space."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Descriptor, Image, Invariant, invariants, kernel, param
from featfw.distances import Manhattan
from featfw_plugins.descriptors.color.spaces import (
    SpaceName,
    color_names,
    color_numbers,
    three_bins,
)
from featfw_plugins.descriptors.drawing import color_bars, mean_colors
from featfw_plugins.descriptors.grid import GRID_HELP, at_least, cell_edges, on_grid
from featfw_plugins.descriptors.masked import by_cell, mask_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_VALUES = 2**16
# Neighbours are mostly of one colour, and each count would wait for the one before. So pixels take
# turns among this many counters.
_COUNTERS = 4


class ColorHistogram(Descriptor):
    """Give each cell's joint histogram of three channels, which are cut into equal bins."""

    space: SpaceName = param("rgb", "The colour space.")
    bins: tuple[int, ...] = param(
        (8,), "The bins of every channel, or of each.", minimum=1, maximum=256
    )
    grid: int = param(1, GRID_HELP, minimum=1, maximum=8)

    source = "Swain and Ballard 1991"
    value_range = (0, 1)
    search_distance = Manhattan()  # Between histograms it is twice one less their intersection.

    def __post_init__(self) -> None:
        super().__post_init__()
        self._bins = three_bins("color-histogram", self.bins, _MOST_VALUES // self.grid**2)

    @property
    def invariants(self) -> tuple[Invariant, ...]:
        return (invariants.PIXEL_ORDER, invariants.PIXEL_REPLICATION) if self.grid == 1 else ()

    def names(self) -> list[str]:
        return on_grid(color_names(self.space, self._bins), self.grid)

    def describe(self, image: Image) -> Array:
        image = at_least(image, self.grid)
        numbers = image.view(color_numbers, self.space, self._bins)
        if (mask := mask_of(image)) is not None:
            return by_cell(numbers, mask, self.grid, partial(self._pooled, grid=1))
        return self._pooled(numbers, self.grid)

    def _pooled(self, numbers: Array, grid: int) -> Array:
        rows, columns = (cell_edges(side, grid) for side in numbers.shape)
        return _shares(numbers, rows, columns, math.prod(self._bins)).ravel()

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        shares = values.reshape(self.grid**2, -1).mean(axis=0)
        colors = mean_colors(image, image.view(color_numbers, self.space, self._bins), len(shares))
        color_bars(figure, shares, colors, "Share of the pixels")


@kernel()
def _shares(numbers: Array, rows: Array, columns: Array, colors: int) -> Array:
    shares = np.empty((len(rows) - 1, len(columns) - 1, colors), np.float32)
    for row in range(len(shares)):
        for column in range(len(shares)):
            counts = np.zeros((colors, _COUNTERS), np.uint32)
            for y in range(rows[row], rows[row + 1]):
                line = numbers[y, columns[column] : columns[column + 1]]
                whole = len(line) // _COUNTERS
                for i in range(whole):
                    for turn in range(_COUNTERS):
                        counts[line[np.uintp(_COUNTERS * i + turn)], turn] += np.uint32(1)
                for i in range(whole * _COUNTERS, len(line)):
                    counts[line[i], 0] += np.uint32(1)
            pixels = (rows[row + 1] - rows[row]) * (columns[column + 1] - columns[column])
            for color in range(colors):
                total = 0
                for turn in range(_COUNTERS):
                    total += counts[color, turn]
                shares[row, column, color] = total / pixels
    return shares
