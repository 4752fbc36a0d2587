"""Patches of 4×4 cells on a dense grid, from maps with up to 8 values a pixel.

A cell is a weighted mean of the maps around its centre, and a patch lists its cells row by row.
Patches lie a whole number of cells apart, so each cell is computed once and then copied into all
the patches that overlap it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from featfw import Array, kernel

CELL = 4
"""A cell is this many pixels a side."""
CELLS = 4
"""A patch is this many cells a side."""
DEPTH = 8
"""A cell has this many values, which as float32 fill one vector register."""
LENGTH = CELLS * CELLS * DEPTH
LINE = CELLS * DEPTH
"""One row of a patch's cells has this many values, which lie side by side in the grid too."""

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


class PatchGrid(NamedTuple):
    """All the patches of a square of cells.

    Attributes:
        cells: Side × side × `DEPTH` values.
        ceilings: For the patch at each row and column, the value that its cells are clipped to.
        scales: What the patch is then multiplied by.
    """

    cells: Array
    ceilings: Array
    scales: Array

    @classmethod
    def plain(cls, cells: Array) -> PatchGrid:
        """Return the grid whose patches are just their cells."""
        ones = np.ones((len(cells) - CELLS + 1,) * 2, np.float32)
        return cls(cells, ones * np.finfo(np.float32).max, ones)


def gather_patches(grid: PatchGrid, stride: int = CELL) -> Array:
    """Return a row for each patch. `stride` is in pixels, and a multiple of `CELL`."""
    places = patch_places(len(grid.scales), stride // CELL)
    return facing_right(grid, grid.cells, None, places)


@cache
def patch_places(side: int, step: int = 1) -> Array:
    """Return the row and column of every `step`-th patch, in a grid with `side` patches a side."""
    return np.ascontiguousarray(np.mgrid[:side:step, :side:step].reshape(2, -1).T, np.uint32)


@kernel(fastmath=True)
def facing_right(grid: PatchGrid, mirrored: Array, rightward: Array | None, places: Array) -> Array:
    """Return the patches in these places, each mirrored if its dot with `rightward` is negative.

    `mirrored` has the cells of the mirror image. Without `rightward`, no patch is mirrored.
    """
    u, side = np.uint64, np.uint64(len(grid.cells))
    values, mirrored_values, pitch = grid.cells.reshape(-1), mirrored.reshape(-1), side * u(DEPTH)
    patches, leans = np.empty((len(places), LENGTH), np.float32), np.zeros(len(places), np.float32)
    # The loops over a patch's rows are the inner ones, so that those along a row vectorise.
    if rightward is not None:
        for n in range(len(places)):
            y, x = places[n, 0], places[n, 1]
            lean, ceiling, start = np.float32(0), grid.ceilings[y, x], y * pitch + x * u(DEPTH)
            for i in range(LINE):
                for row in range(CELLS):
                    value = min(values[start + u(row) * pitch + u(i)], ceiling)
                    lean += value * rightward[u(row * LINE + i)]
            leans[n] = lean
    for n in range(len(places)):
        y, x = places[n, 0], places[n, 1]
        source, column = (mirrored_values, side - u(CELLS) - x) if leans[n] < 0 else (values, u(x))
        ceiling, scale, start = (
            grid.ceilings[y, x],
            grid.scales[y, x],
            y * pitch + column * u(DEPTH),
        )
        for i in range(LINE):
            for row in range(CELLS):
                value = min(source[start + u(row) * pitch + u(i)], ceiling)
                patches[n, u(row * LINE + i)] = value * scale
    return patches
