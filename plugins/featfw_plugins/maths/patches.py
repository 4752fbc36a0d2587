"""Patches of 4×4 cells on a dense grid, from maps with 8 values a pixel."""

import math
from functools import cache

import numpy as np

from featfw import Array, kernel

CELL = 4
"""The side of a cell, in pixels."""
CELLS = 4
"""The cells along a patch."""
DEPTH = 8
"""Values a pixel: one vector register of float32."""

# A pixel is shared between its nearest cells' centres, as in SIFT.
_TAPS = ((1 - abs(np.arange(2 * CELL) - CELL + 0.5) / CELL) / CELL).astype(np.float32)


def patches_along(side: int, stride: int) -> int:
    """Return how many patches fit along a side."""
    return (side - CELLS * CELL) // stride + 1


@cache
def patch_centres(side: int, stride: int) -> Array:
    """Return the x and y of each patch, from 0 to 1, row by row."""
    centres = (np.arange(patches_along(side, stride)) * stride + CELLS * CELL / 2) / side
    return np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).astype(np.float32)


def pool_cells(maps: Array, stride: int) -> Array:
    """Average side × side × DEPTH maps over every cell that a patch at this stride has."""
    return _pool(maps.reshape(len(maps), -1), math.gcd(stride, CELL))


def gather_patches(cells: Array, side: int, stride: int) -> Array:
    """Return one row for each patch, with the values of its cells, row by row."""
    spacing = math.gcd(stride, CELL)
    count = patches_along(side, stride)
    patches = np.empty((count * count, CELLS * CELLS * DEPTH), np.float32)
    _gather(cells, count, stride // spacing, CELL // spacing, patches)
    return patches


@kernel(fastmath=True)
def _pool(maps: Array, spacing: int) -> Array:
    side, margin = len(maps), CELL // 2
    count = (side - CELL) // spacing + 1
    cells = np.empty((count, count, DEPTH), np.float32)
    padded = np.empty((side + 2 * margin) * DEPTH, np.float32)
    line = padded[margin * DEPTH : (side + margin) * DEPTH]
    smooth = np.empty((side - CELL + 1) * DEPTH, np.float32)
    for row in range(count):
        for i in range(len(line)):
            line[i] = 0
        for tap in range(0, 2 * CELL, 2):
            y = row * spacing + tap - margin
            first, second = maps[min(max(y, 0), side - 1)], maps[min(max(y + 1, 0), side - 1)]
            for i in range(len(line)):
                line[i] += _TAPS[tap] * first[i] + _TAPS[tap + 1] * second[i]
        for i in range(margin * DEPTH):
            padded[i] = line[i % DEPTH]
            padded[(side + margin) * DEPTH + i] = line[(side - 1) * DEPTH + i % DEPTH]
        for i in range(len(smooth)):
            total = np.float32(0)
            for tap in range(2 * CELL):
                total += _TAPS[tap] * padded[i + tap * DEPTH]
            smooth[i] = total
        for column in range(count):
            for k in range(DEPTH):
                cells[row, column, k] = smooth[np.uint64(column * spacing * DEPTH + k)]
    return cells


@kernel()
def _gather(cells: Array, count: int, stride: int, cell: int, patches: Array) -> None:
    width = CELLS * DEPTH
    for row in range(count):
        for down in range(CELLS):
            source = cells[row * stride + down * cell].reshape(-1)
            for column in range(count):
                out = patches[row * count + column, down * width :]
                for across in range(CELLS):
                    start = np.uint64((column * stride + across * cell) * DEPTH)
                    for k in range(DEPTH):
                        out[across * DEPTH + k] = source[start + np.uint64(k)]
