"""Dense RootSIFT, which `bof`, `spm`, `vlad` and `fisher` share.

1. Take each grey pixel's gradient, as the differences between its neighbours on either side.
2. Share its magnitude between the nearest two of 8 directions, which run clockwise from "brighter
   to the right".
3. Pool those over cells, and gather 4×4 cells into each patch.
4. Clip a patch's values at a fifth of its length, so that no single edge dominates (Lowe 2004).
5. Divide them by their sum, and take square roots (Arandjelović and Zisserman 2012).

The direction comes from a polynomial, which vectorises where the arctangent would not. The roots of
step 5 are taken once for each cell, and not again for each of the patches that share it.

There are two departures from Lowe. A patch has no Gaussian window, so that neighbouring patches
can share their cells. And a nearly flat patch fades to zero, so that JPEG noise is not blown up.
"""

import numpy as np

from featfw import Array, Image, kernel
from featfw_plugins.descriptors.local.patches import (
    CELL,
    CELLS,
    DEPTH,
    LINE,
    PatchGrid,
    gather_patches,
    pool_row,
    pooling_arrays,
    source_row,
)

# For a slope s from 0 to 1, s + s (1 − s) (a + b s) is the arctangent in eighths of a turn. It is
# exact at both ends, and these values of a and b bring it within 0.1° between them.
_ARCTAN_A, _ARCTAN_B = 0.3116, 0.0844
_CLIP = 0.2
_LEAST_NORM = 8.0  # A patch whose length is under this many grey levels fades in proportion.


def dense_sift(image: Image, side: int, stride: int = CELL) -> Array:
    """Return a row for each 16×16 patch of the image at side × side."""
    return gather_patches(image.view(sift_grid, side), stride)


def sift_grid(image: Image, side: int) -> PatchGrid:
    """Return the patches of the image at side × side."""
    row, sums, cells = pooling_arrays(side, DEPTH)
    _pool_directions(image.resized_grey(side, side), row, sums, cells)
    ceilings, scales = np.empty((2, len(cells) - CELLS + 1, len(cells) - CELLS + 1), np.float32)
    _find_limits(cells, ceilings, scales)
    return PatchGrid(np.sqrt(cells), np.sqrt(ceilings), np.sqrt(scales))


@kernel(fastmath=True)
def _pool_directions(grey: Array, row: Array, sums: Array, cells: Array) -> None:
    """Share each pixel's gradient magnitude between its two nearest directions, and pool those."""
    f = np.float32
    side = len(grey)
    level = np.empty(side + 2, np.float32)
    sizes, angles = np.empty(side, np.float32), np.empty(side, np.float32)
    for turn in range(CELL * (len(cells) + 1)):
        y = source_row(turn, side)
        above, below = grey[max(y - 1, 0)], grey[min(y + 1, side - 1)]
        for x in range(side):
            level[x + 1] = grey[y, x]
        level[0], level[side + 1] = level[1], level[side]
        for x in range(side):
            dx, dy = level[x + 2] - level[x], f(below[x]) - f(above[x])
            sizes[x] = np.sqrt(dx * dx + dy * dy)
            slope = min(abs(dx), abs(dy)) / max(abs(dx), abs(dy), f(1))
            angle = slope + slope * (f(1) - slope) * (f(_ARCTAN_A) + f(_ARCTAN_B) * slope)
            # Reflect the angle from the first eighth of the circle into the gradient's own.
            angle = f(2) - angle if abs(dy) > abs(dx) else angle
            angle = f(4) - angle if dx < 0 else angle
            angles[x] = f(8) - angle if dy < 0 else angle
        for direction in range(DEPTH):
            for x in range(side):
                away = abs(angles[x] - f(direction))
                row[direction, x] = sizes[x] * max(f(1) - away, away - f(DEPTH - 1), f(0))
        pool_row(turn, row, sums, cells)


@kernel(fastmath=True)
def _find_limits(cells: Array, ceilings: Array, scales: Array) -> None:
    """Fill in each patch's ceiling of step 4, and its factor of step 5."""
    f, u = np.float32, np.uint64
    values, side, energies = cells.reshape(-1), len(cells), np.zeros(cells.shape[:2], np.float32)
    for y in range(side):
        for x in range(side):
            for i in range(DEPTH):
                energies[y, x] += values[u((y * side + x) * DEPTH + i)] ** 2
    for y in range(len(scales)):
        for x in range(len(scales)):
            squares = f(0)
            for row in range(CELLS):
                for column in range(CELLS):
                    squares += energies[u(y + row), u(x + column)]
            ceilings[y, x] = f(_CLIP) * np.sqrt(squares)
            scales[y, x] = min(f(1), squares / f(_LEAST_NORM * _LEAST_NORM))
        for x in range(len(scales)):
            total, ceiling = f(1e-12), ceilings[y, x]
            for i in range(LINE):
                for row in range(CELLS):
                    total += min(values[u(((y + row) * side + x) * DEPTH + i)], ceiling)
            scales[y, x] /= total
