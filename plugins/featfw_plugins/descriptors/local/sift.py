"""Dense RootSIFT, which `bof`, `spm`, `vlad` and `fisher` share.

1. Take each grey pixel's gradient, as the differences between its neighbours on either side.
2. Share its magnitude between the nearest two of 8 directions, which run clockwise from "brighter
   to the right".
3. Pool those over cells, and gather 4×4 cells into each patch.
4. Clip a patch's values at a fifth of its length, so that no single edge dominates (Lowe 2004).
5. Divide them by their sum, and take square roots (Arandjelović and Zisserman 2012).

The direction comes from a polynomial, which vectorises where the arctangent would not.

There are two departures from Lowe. A patch has no Gaussian window, so that neighbouring patches
can share their cells. And a nearly flat patch fades to zero, so that JPEG noise is not blown up.
"""

import numpy as np

from featfw import Array, Image, kernel
from featfw_plugins.descriptors.local.patches import (
    CELL,
    DEPTH,
    LENGTH,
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
    patches = gather_patches(image.view(sift_cells, side), stride)
    normalise(patches)
    return patches


def sift_cells(image: Image, side: int) -> Array:
    """Return the cells of the image at side × side."""
    row, sums, cells = pooling_arrays(side, DEPTH)
    _pool_directions(image.resized_grey(side, side), row, sums, cells)
    return cells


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
def normalise(patches: Array) -> None:
    """Apply steps 4 and 5 to each patch, in place."""
    f = np.float32
    for n in range(len(patches)):
        squares = f(0)
        for i in range(LENGTH):
            squares += patches[n, i] * patches[n, i]
        ceiling, total = f(_CLIP) * np.sqrt(squares), f(1e-12)
        for i in range(LENGTH):
            total += min(patches[n, i], ceiling)
        scale = min(f(1), squares / f(_LEAST_NORM * _LEAST_NORM)) / total
        for i in range(LENGTH):
            patches[n, i] = np.sqrt(min(patches[n, i], ceiling) * scale)
