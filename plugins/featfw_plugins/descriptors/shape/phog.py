"""Pyramid of histograms of oriented gradients, along an image's contours.

1. Resize the grey image to 256×256, take its 3×3 Sobel gradients, and find Canny's edges in those.
2. Share each edge pixel's gradient magnitude between the two bins nearest to its orientation.
3. Sum those over the whole image, over its quarters, and so on: level l has 2^l cells a side.
4. Scale all the values together so that they sum to 1.

The paper gives no thresholds for Canny's detector; here they follow the picture's contrast. Only
the finest cells are counted, and the coarser ones are their sums.
"""

from typing import TYPE_CHECKING, Literal

import numpy as np

from featfw import Array, Descriptor, Image, kernel, param
from featfw.distances import Distance, Manhattan
from featfw_plugins.descriptors.drawing import edge_stars
from featfw_plugins.descriptors.shape.canny import SIDE, canny_edges
from featfw_plugins.descriptors.shape.resizing import brightness_shift_at

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class CellDistance(Distance):
    """L1 once each cell is scaled by its largest value, so that faint edges count fully."""

    def __init__(self, bins: int) -> None:
        self._bins = bins

    def points(self, stored: Array) -> Array:
        cells = stored.reshape(len(stored), -1, self._bins)
        largest = cells.max(axis=2, keepdims=True)
        return np.asarray(cells / np.where(largest > 0, largest, 1)).reshape(stored.shape)

    def between(self, queries: Array, points: Array) -> Array:
        return Manhattan().between(queries, points)


class Phog(Descriptor):
    """Give the edges' orientation histogram in each cell of a pyramid, from coarse to fine."""

    orientations: int = param(20, "The bins of orientation.", minimum=2, maximum=180)
    degrees: Literal[180, 360] = param(180, "With 360, it matters which side is brighter.")
    levels: int = param(3, "How often to quarter the cells.", minimum=0, maximum=5)

    source = "Bosch, Zisserman and Muñoz 2007"
    value_range = (0, 1)
    invariants = (brightness_shift_at(SIDE),)

    @property
    def search_distance(self) -> Distance:
        return CellDistance(self.orientations)

    def names(self) -> list[str]:
        return [
            f"l{level}_r{row}c{column}_o{bin_}"
            for level in range(self.levels + 1)
            for row, column, bin_ in np.ndindex(2**level, 2**level, self.orientations)
        ]

    def describe(self, image: Image) -> Array:
        places, down, across = image.view(canny_edges)
        positions = np.arctan2(down, across) * np.float32(
            self.orientations / np.radians(self.degrees)
        )
        return _pyramid(places, down, across, positions, self.orientations, self.levels)

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        """Draw the finest cells, by the roots of their values, so that weak edges show too."""
        shape = 2**self.levels, 2**self.levels, self.orientations
        gradients = (np.arange(self.orientations) + 0.5) * self.degrees / self.orientations
        edge_stars(figure, image, np.sqrt(values[-np.prod(shape) :]).reshape(shape), 90 - gradients)


@kernel(fastmath=True)
def _pyramid(
    places: Array, down: Array, across: Array, positions: Array, bins: int, levels: int
) -> Array:
    """`positions` are the orientations, in bins. The centre of bin k is at k + 0.5."""
    values = np.zeros(((4 ** (levels + 1) - 1) // 3, bins))
    side, start = 2**levels, (4**levels - 1) // 3
    for i in range(len(places)):
        y, x = places[i] // SIDE, places[i] % SIDE
        cell = values[start + y * side // SIDE * side + x * side // SIDE]
        position = positions[i] - np.float32(0.5) + np.float32(2 * bins)
        lower, magnitude = np.uint32(position), np.sqrt(down[i] ** 2 + across[i] ** 2)
        upper_share = magnitude * (position - np.float32(lower))
        lower = np.uint32(lower % np.uint32(bins))
        cell[lower] += magnitude - upper_share
        cell[lower + 1 if lower + 1 < bins else 0] += upper_share
    while side > 1:
        coarser = (start - 1) // 4
        for row, column in np.ndindex(side, side):
            for k in range(bins):
                part = values[start + row * side + column, k]
                values[coarser + row // 2 * (side // 2) + column // 2, k] += part
        side, start = side // 2, coarser
    total = values[0].sum() * (levels + 1)
    return values.ravel() / (total if total else 1)
