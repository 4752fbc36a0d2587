"""A Fisher vector of local colour statistics."""

import numpy as np

from featfw import Array, Image, kernel, param
from featfw_plugins.descriptors.local.fisher_vector import FisherVector
from featfw_plugins.descriptors.local.patches import (
    CELLS,
    DEPTH,
    LAYOUT,
    gather_patches,
    pool_cells,
)

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_LINEAR = _LINEAR.astype(np.float32)
_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_STEPS = 16383
_TO_STEPS = (_STEPS * _XYZ / _XYZ.sum(axis=1, keepdims=True)).astype(np.float32)
_SHARES = np.arange(_STEPS + 1) / _STEPS
_CURVE = np.where(_SHARES > (6 / 29) ** 3, np.cbrt(_SHARES), _SHARES * 841 / 108 + 4 / 29)
_CURVE = _CURVE.astype(np.float32)


class ColorFisher(FisherVector):
    """Encode patches of 4×4 cells, each with its mean and deviation in CIELAB. Use `none`."""

    components: int = param(30, "What PCA reduces a patch to", minimum=2, maximum=96)

    rightward = (
        (np.sign(LAYOUT // DEPTH % CELLS - 1.5) * (LAYOUT % DEPTH == 0)).astype("f4").ravel()
    )
    mirror_order = LAYOUT[:, ::-1].ravel()

    def patches(self, image: Image, side: int) -> Array:
        cells = pool_cells(lab_moments(image.resized(side, side).planes))
        _finish_cells(cells.reshape(-1, DEPTH))
        return gather_patches(cells)


@kernel(fastmath=True)
def _finish_cells(cells: Array) -> None:
    """Turn mean squares into deviations, then take signed roots, which spread the faint colours."""
    for cell in range(len(cells)):
        for i in range(3):
            cells[cell, i + 3] = np.sqrt(
                max(cells[cell, i + 3] - cells[cell, i] ** 2, np.float32(0))
            )
    values = cells.reshape(-1)
    for i in range(len(values)):
        values[i] = np.copysign(np.float32(0.5) * np.sqrt(abs(values[i])), values[i])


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
            lab = (
                f(1.16) * curved[1] - f(0.16),
                f(5) * (curved[0] - curved[1]),
                f(2) * (curved[1] - curved[2]),
            )
            for i in range(3):
                maps[y, x, i], maps[y, x, i + 3] = lab[i], lab[i] * lab[i]
    return maps
