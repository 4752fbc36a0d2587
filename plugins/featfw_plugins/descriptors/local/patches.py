"""Patches of 4×4 cells on a dense grid, from maps with up to 8 values a pixel.

A cell is a weighted mean of the maps around its centre, and a patch lists its cells row by row.
Patches lie a whole number of cells apart, so each cell is computed once and then copied into all
the patches that overlap it.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from featfw import Array, kernel

CELL = 4
"""A cell is this many pixels a side."""
CELLS = 4
"""A patch is this many cells a side."""
DEPTH = 8
"""A cell has this many values, which as float32 fill one vector register."""
LENGTH = CELLS * CELLS * DEPTH
LAYOUT = np.arange(LENGTH, dtype=np.uint8).reshape(CELLS, CELLS, DEPTH)
"""This gives the index within a patch of each row, column and depth."""

# As in SIFT, a pixel's weight falls linearly from a cell's centre to the centres of its neighbours.
# These are the weights of the pixels along one axis, and they sum to 1.
_TAPS = ((1 - abs(np.arange(2 * CELL) - CELL + 0.5) / CELL) / CELL).astype(np.float32)
_MARGIN = CELL // 2


def patches_along(side: int, stride: int) -> int:
    """Return how many patches fit along a side."""
    return (side - CELLS * CELL) // stride + 1


@cache
def patch_centres(side: int, stride: int = CELL) -> Array:
    """Return the x and y of each patch, from 0 to 1, row by row."""
    centres = (np.arange(patches_along(side, stride)) * stride + CELLS * CELL / 2) / side
    return np.stack(np.meshgrid(centres, centres), axis=-1).reshape(-1, 2).astype(np.float32)


def pooling_arrays(side: int, depth: int) -> tuple[Array, Array, Array]:
    """Return a row of `depth` maps, the running sums, and the cells, for `pool_row`."""
    row = np.empty((depth, side), np.float32)
    sums = np.zeros((2, depth, side + CELL), np.float32)
    return row, sums, np.zeros((side // CELL, side // CELL, DEPTH), np.float32)


@kernel(inline=True)
def source_row(turn: int, side: int) -> int:
    """Return which row of pixels `pool_row` takes in this turn. Edge pixels repeat outwards."""
    return min(max(turn - _MARGIN, 0), side - 1)


@kernel(fastmath=True)
def pool_row(turn: int, row: Array, sums: Array, cells: Array) -> None:
    """Add one row of the maps to the two rows of cells that it lies between.

    It takes CELL turns for each row of cells, and CELL more. A row of cells is first summed
    downwards, in one half of `sums`, and then across. So the whole maps are never stored.
    """
    (depth, side), cell_row, tap = row.shape, turn // CELL, turn % CELL
    above, below = (cell_row + 1) % 2, cell_row % 2
    for k in range(depth):
        _add_scaled(row[k], _TAPS[tap + CELL], sums[above, k, _MARGIN:])
        _add_scaled(row[k], _TAPS[tap], sums[below, k, _MARGIN:])
    if tap < CELL - 1:
        return
    for k in range(depth):
        line = sums[above, k]
        for x in range(_MARGIN):
            line[x], line[side + _MARGIN + x] = line[_MARGIN], line[side + _MARGIN - 1]
        for column in range(len(cells) if cell_row else 0):
            total = np.float32(0)
            for i in range(2 * CELL):
                total += _TAPS[i] * line[column * CELL + i]
            cells[cell_row - 1, column, k] = total
        for x in range(len(line)):
            line[x] = 0


@kernel(fastmath=True, inline=True)
def _add_scaled(values: Array, weight: float, sums: Array) -> None:
    for x in range(len(values)):
        sums[x] += weight * values[x]


def gather_patches(cells: Array, stride: int = CELL, numbers: range | None = None) -> Array:
    """Return a row for each patch, or for some. `stride` is in pixels, and a multiple of `CELL`.

    A number past the last patch gives that one again.
    """
    chosen = _cells_of_patches(len(cells), stride, numbers)
    return np.asarray(cells.reshape(-1, DEPTH).take(chosen, axis=0).reshape(-1, LENGTH))


@cache
def _cells_of_patches(side: int, stride: int, numbers: range | None) -> Array:
    """Return the number of each cell of these patches, in a grid with `side` cells a side."""
    step = stride // CELL
    grid = sliding_window_view(np.arange(side * side).reshape(side, side), (CELLS, CELLS))
    every = grid[::step, ::step].reshape(-1, CELLS * CELLS)
    return np.asarray(every if numbers is None else every.take(numbers, axis=0, mode="clip"))
