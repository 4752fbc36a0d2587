"""A Fisher vector of local colour statistics.

1. Convert each pixel from sRGB to CIELAB, divided by 100.
2. Take the mean and the standard deviation of L*, a* and b* over each cell.
3. Take half the signed square root of each, which spreads out the faint colours.
4. Gather 4×4 cells into each patch, and encode the patches as `fisher_vector` describes.

Step 2 pools the values and their squares in one pass, as six maps, with the pooling of dense SIFT.

The paper's colour patches are in RGB, and have no step 3.
"""

import numpy as np

from featfw import Array, Image, kernel, param
from featfw_plugins.descriptors.color.lab import to_lab
from featfw_plugins.descriptors.local.fisher_vector import COMPONENTS_HELP, FisherVector
from featfw_plugins.descriptors.local.patches import (
    CELL,
    CELLS,
    DEPTH,
    PatchGrid,
    pool_row,
    pooling_arrays,
    source_row,
)

_STATISTICS = CELLS * CELLS * 6  # Each cell of a patch has three means and three deviations.


class ColorFisher(FisherVector):
    """Give the Fisher vector of local means and deviations in CIELAB. Use the scaler `none`.

    Unlike the paper's, it does not tell an image from its mirror image.
    """

    components: int = param(30, COMPONENTS_HELP, minimum=2, maximum=_STATISTICS)

    # This adds the mean L* of the cells on the right, and subtracts that of those on the left.
    rightward = np.kron(np.tile([-1, -1, 1, 1], CELLS), np.arange(DEPTH) == 0).astype(np.float32)
    mirror_order = np.arange(DEPTH)

    def grid(self, image: Image, side: int) -> PatchGrid:
        row, sums, cells = pooling_arrays(side, 6)
        _pool_moments(to_lab(image.resized(side, side).planes, white=1), row, sums, cells)
        _finish_cells(cells.reshape(-1, DEPTH))
        return PatchGrid.plain(cells)


@kernel(fastmath=True)
def _pool_moments(lab: Array, row: Array, sums: Array, cells: Array) -> None:
    """Pool each pixel's L*, a* and b* over 100, and their squares."""
    side = lab.shape[1]
    for turn in range(CELL * (len(cells) + 1)):
        y = source_row(turn, side)
        for i in range(3):
            source, values, squares = lab[i, y], row[i], row[i + 3]
            for x in range(side):
                values[x], squares[x] = source[x], source[x] * source[x]
        pool_row(turn, row, sums, cells)


@kernel(fastmath=True)
def _finish_cells(cells: Array) -> None:
    """Turn each cell's mean squares into deviations, and then apply step 3, in place."""
    for cell in range(len(cells)):
        for i in range(3):
            cells[cell, i + 3] = np.sqrt(
                max(cells[cell, i + 3] - cells[cell, i] ** 2, np.float32(0))
            )
    values = cells.reshape(-1)
    for i in range(len(values)):
        values[i] = np.copysign(np.float32(0.5) * np.sqrt(abs(values[i])), values[i])
