"""A Fisher vector of local colour statistics.

1. Convert each pixel from sRGB to CIELAB, divided by 100.
2. Take the mean and the standard deviation of L*, a* and b* over each cell.
3. Take half the signed square root of each, which spreads out the faint colours.
4. Gather 4×4 cells into each patch, and encode the patches as `fisher_vector` describes.

Both curves of step 1 are read from tables. Step 2 pools the values and their squares in one pass,
as six of the eight maps that dense SIFT's pooling takes.

The paper's colour patches are in RGB, and have no step 3.
"""

import numpy as np

from featfw import Array, Image, kernel, param
from featfw_plugins.descriptors.local.fisher_vector import COMPONENTS_HELP, FisherVector
from featfw_plugins.descriptors.local.patches import (
    CELLS,
    DEPTH,
    LAYOUT,
    gather_patches,
    pool_cells,
)

# This undoes the transfer curve of sRGB (IEC 61966-2-1) for each 8-bit level.
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_LINEAR = _LINEAR.astype(np.float32)

# The same standard's matrix gives X, Y and Z. Each row is scaled so that white gives the last step
# of the table below.
_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_STEPS = 2**14 - 1
_TO_STEPS = (_STEPS * _XYZ / _XYZ.sum(axis=1, keepdims=True)).astype(np.float32)

# CIELAB's curve f is a cube root, which continues as its tangent near black.
_SHARES = np.arange(_STEPS + 1) / _STEPS
_CURVE = np.where(_SHARES > (6 / 29) ** 3, np.cbrt(_SHARES), _SHARES * 841 / 108 + 4 / 29)
_CURVE = _CURVE.astype(np.float32)

_STATISTICS = CELLS * CELLS * 6  # Each cell of a patch has three means and three deviations.


class ColorFisher(FisherVector):
    """Give the Fisher vector of local means and deviations in CIELAB. Use the scaler `none`.

    Unlike the paper's, it does not tell an image from its mirror image.
    """

    components: int = param(30, COMPONENTS_HELP, minimum=2, maximum=_STATISTICS)

    # This adds the mean L* of the cells on the right, and subtracts that of those on the left.
    rightward = (
        (np.sign(LAYOUT // DEPTH % CELLS - 1.5) * (LAYOUT % DEPTH == 0)).astype("f4").ravel()
    )
    mirror_order = LAYOUT[:, ::-1].ravel()

    def patches(self, image: Image, side: int) -> Array:
        cells = pool_cells(lab_moments(image.resized(side, side).planes))
        _finish_cells(cells.reshape(-1, DEPTH))
        return gather_patches(cells)


@kernel(fastmath=True)
def lab_moments(planes: Array) -> Array:
    """Return for each pixel L*, a* and b* over 100, their squares, and two zeros to fill DEPTH."""
    f = np.float32
    _, height, width = planes.shape
    maps = np.zeros((height, width, DEPTH), np.float32)
    curved = np.empty(3, np.float32)
    for y in range(height):
        for x in range(width):
            r, g, b = _LINEAR[planes[0, y, x]], _LINEAR[planes[1, y, x]], _LINEAR[planes[2, y, x]]
            for i in range(3):
                step = _TO_STEPS[i, 0] * r + _TO_STEPS[i, 1] * g + _TO_STEPS[i, 2] * b
                curved[i] = _CURVE[np.uint32(step + f(0.5))]
            # L* = 116 f(Y) − 16, a* = 500 (f(X) − f(Y)) and b* = 200 (f(Y) − f(Z)).
            lab = (
                f(1.16) * curved[1] - f(0.16),
                f(5) * (curved[0] - curved[1]),
                f(2) * (curved[1] - curved[2]),
            )
            for i in range(3):
                maps[y, x, i], maps[y, x, i + 3] = lab[i], lab[i] * lab[i]
    return maps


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
