"""Patches of 4×4 cells on a dense grid, from maps with 8 values a pixel.

A cell is a weighted mean of the maps around its centre, and a patch lists its cells row by row.
Patches lie a whole number of cells apart, so each cell is computed once and then copied into all
the patches that overlap it.
"""

from functools import cache

import numpy as np

from featfw import Array, kernel

CELL = 4
"""A cell is this many pixels a side."""
CELLS = 4
"""A patch is this many cells a side."""
DEPTH = 8
"""A pixel or a cell has this many values, which as float32 fill one vector register."""
LENGTH = CELLS * CELLS * DEPTH
LAYOUT = np.arange(LENGTH, dtype=np.uint8).reshape(CELLS, CELLS, DEPTH)
"""This gives the index within a patch of each row, column and depth."""

# As in SIFT, a pixel's weight falls linearly from a cell's centre to the centres of its neighbours.
# These are the weights of the pixels along one axis, and they sum to 1.
_TAPS = ((1 - abs(np.arange(2 * CELL) - CELL + 0.5) / CELL) / CELL).astype(np.float32)


def patches_along(side: int, stride: int) -> int:
    """Return how many patches fit along a side."""
    return (side - CELLS * CELL) // stride + 1


@cache
def patch_centres(side: int, stride: int = CELL) -> Array:
    """Return the x and y of each patch, from 0 to 1, row by row."""
    centres = (np.arange(patches_along(side, stride)) * stride + CELLS * CELL / 2) / side
    return np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).astype(np.float32)


@kernel(fastmath=True)
def pool_cells(maps: Array) -> Array:
    """Average side × side × DEPTH maps over each cell, first down and then across.

    Edge pixels are repeated outwards.
    """
    side, margin = len(maps), CELL // 2
    rows = maps.reshape(side, -1)
    cells = np.empty((side // CELL, side // CELL, DEPTH), np.float32)
    padded = np.empty((side + 2 * margin) * DEPTH, np.float32)
    line = padded[margin * DEPTH : (side + margin) * DEPTH]
    for row in range(len(cells)):
        for i in range(len(line)):
            line[i] = 0
        for tap in range(0, 2 * CELL, 2):
            y = row * CELL + tap - margin
            first, second = rows[min(max(y, 0), side - 1)], rows[min(max(y + 1, 0), side - 1)]
            for i in range(len(line)):
                line[i] += _TAPS[tap] * first[i] + _TAPS[tap + 1] * second[i]
        for i in range(margin * DEPTH):
            padded[i] = line[i % DEPTH]
            padded[(side + margin) * DEPTH + i] = line[(side - 1) * DEPTH + i % DEPTH]
        for column in range(len(cells)):
            for k in range(DEPTH):
                total = np.float32(0)
                for tap in range(2 * CELL):
                    total += _TAPS[tap] * padded[(column * CELL + tap) * DEPTH + k]
                cells[row, column, k] = total
    return cells


def gather_patches(cells: Array, stride: int = CELL) -> Array:
    """Return one row for each patch. `stride` is in pixels, and a multiple of `CELL`."""
    count = patches_along(len(cells) * CELL, stride)
    patches = np.empty((count * count, LENGTH), np.float32)
    _gather(cells.reshape(len(cells), -1), count, stride // CELL, patches)
    return patches


@kernel()
def _gather(cells: Array, count: int, step: int, patches: Array) -> None:
    width = CELLS * DEPTH
    for row in range(count):
        for column in range(count):
            out = patches[row * count + column]
            for down in range(CELLS):
                source = cells[row * step + down, column * step * DEPTH :]
                for i in range(width):
                    out[down * width + i] = source[i]
