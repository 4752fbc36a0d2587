"""Dense SIFT, which `bof`, `spm` and `fisher` share."""

import numpy as np

from featfw import Array, Image, kernel
from featfw_plugins.descriptors.local.patches import CELL, DEPTH, gather_patches, pool_cells

_CLIP = 0.2
_LEAST_NORM = 8.0
"""A patch whose gradients are fainter than this shrinks towards zero and is not blown up."""


def dense_sift(image: Image, side: int, stride: int = CELL) -> Array:
    """Return RootSIFT for each 16×16 patch of the image at side × side.

    A row holds 4×4 cells of 8 gradient directions, clockwise from "brighter to the right". Cells
    count equally: there is no Gaussian window.
    """
    cells = pool_cells(_orientation_maps(image.resized_grey(side, side)))
    patches = gather_patches(cells, stride)
    _normalise(patches, _LEAST_NORM)
    return patches


@kernel(fastmath=True)
def _orientation_maps(grey: Array) -> Array:
    """Share each pixel's gradient magnitude between its two nearest directions."""
    f = np.float32
    side = len(grey)
    maps = np.empty((side, side, DEPTH), np.float32)
    level = np.empty(side + 2, np.float32)
    sizes, turns = np.empty(side, np.float32), np.empty(side, np.float32)
    for y in range(side):
        above, below = grey[max(y - 1, 0)], grey[min(y + 1, side - 1)]
        for x in range(side):
            level[x + 1] = grey[y, x]
        level[0], level[side + 1] = level[1], level[side]
        for x in range(side):
            dx, dy = level[x + 2] - level[x], f(below[x]) - f(above[x])
            sizes[x] = np.sqrt(dx * dx + dy * dy)
            slope = min(abs(dx), abs(dy)) / max(abs(dx), abs(dy), f(1))
            # The arctangent in eighths of a turn, to within 0.1°.
            turn = slope + slope * (f(1) - slope) * (f(0.3116) + f(0.0844) * slope)
            turn = f(2) - turn if abs(dy) > abs(dx) else turn
            turn = f(4) - turn if dx < 0 else turn
            turns[x] = f(8) - turn if dy < 0 else turn
        out = maps[y].reshape(-1)
        for i in range(len(out)):
            out[i] = 0
        for x in range(side):
            lower = np.uint32(np.int32(turns[x]))
            upper_share = sizes[x] * (turns[x] - f(lower))
            maps[y, x, lower & 7] = sizes[x] - upper_share
            maps[y, x, (lower + 1) & 7] = upper_share
    return maps


@kernel(fastmath=True)
def _normalise(patches: Array, least_norm: float) -> None:
    f = np.float32
    for row in range(len(patches)):
        patch = patches[row]
        squares = f(0)
        for i in range(len(patch)):
            squares += patch[i] * patch[i]
        norm = np.sqrt(squares)
        ceiling, total = f(_CLIP) * norm, f(1e-12)
        for i in range(len(patch)):
            total += min(patch[i], ceiling)
        scale = min(f(1), squares / f(least_norm * least_norm)) / total
        for i in range(len(patch)):
            patch[i] = np.sqrt(min(patch[i], ceiling) * scale)
