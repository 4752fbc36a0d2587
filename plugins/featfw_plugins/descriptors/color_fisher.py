"""A Fisher vector of local colour statistics."""

import numpy as np

from featfw import Array, Image, kernel, param
from featfw_plugins.maths.fisher_vector import FisherVector
from featfw_plugins.maths.patches import CELLS, DEPTH, gather_patches, patch_centres, pool_cells

SIDE, STRIDE = 128, 4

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

    gaussians: int = param(32, "The size of the mixture", minimum=1, maximum=256)
    components: int = param(30, "What PCA reduces a patch to", minimum=2, maximum=96)

    patch_length = CELLS * CELLS * DEPTH

    def patches(self, image: Image) -> list[tuple[Array, Array]]:
        cells = pool_cells(lab_moments(image.resized(SIDE, SIDE).planes), STRIDE)
        cells[..., 3:6] = np.sqrt(np.maximum(cells[..., 3:6] - cells[..., :3] ** 2, 0))
        return [(gather_patches(cells, SIDE, STRIDE), patch_centres(SIDE, STRIDE))]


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
