"""Histograms of oriented gradients.

1. Resize the grey image to a square. Optionally, take its square root.
2. Take each pixel's gradient as the differences between its neighbours on either side. A difference
   that would reach outside the image is 0.
3. In each cell, average the gradients' magnitudes by orientation, from 0° up to 180°.
4. Normalise each block of cells. Blocks overlap, since one starts at every cell.

As in scikit-image, and unlike the paper, a gradient goes whole to one bin of one cell, and a block
has no Gaussian window. The differences of bytes are few, so their bins are read from a table.
"""

from functools import lru_cache
from typing import TYPE_CHECKING, Literal

import numpy as np

from featfw import Array, Descriptor, Image, Invariant, UsageError, kernel, param
from featfw.distances import Cosine
from featfw_plugins.descriptors.drawing import edge_stars
from featfw_plugins.descriptors.shape.resizing import brightness_shift_at

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_EPSILON = 1e-5
_CLIP = 0.2
_MOST_VALUES = 10**6


class Hog(Descriptor):
    """Give the normalised orientation histograms of every block, as scikit-image does."""

    orientations: int = param(9, "The bins from 0° to 180°.", minimum=1, maximum=180)
    cell: int = param(16, "A cell's side, in pixels.", minimum=1)
    block: int = param(2, "A block's side, in cells.", minimum=1)
    norm: Literal["l2-hys", "l2", "l1", "l1-sqrt"] = param("l2-hys", "How a block is normalised.")
    size: int = param(256, "Resize the image to this many pixels a side.", minimum=2, maximum=1024)
    sqrt: bool = param(False, "Take the square root of the grey levels first.")

    source = "Dalal and Triggs 2005"
    value_range = (0, 1)
    search_distance = Cosine()

    def __post_init__(self) -> None:
        super().__post_init__()
        blocks = self.size // self.cell - self.block + 1
        if blocks < 1:
            raise UsageError(
                f"hog: a block of {self.block * self.cell} pixels does not fit in size={self.size}."
            )
        self._shape = blocks, blocks, self.block, self.block, self.orientations
        if (length := np.prod(self._shape)) > _MOST_VALUES:
            raise UsageError(
                f"hog: that makes {length:,} values, over {_MOST_VALUES:,}. Use larger cells."
            )

    @property
    def invariants(self) -> tuple[Invariant, ...]:
        return () if self.sqrt else (brightness_shift_at(self.size),)

    def names(self) -> list[str]:
        return [f"r{r}c{c}_cell{y}_{x}_o{o}" for r, c, y, x, o in np.ndindex(self._shape)]

    def describe(self, image: Image) -> Array:
        blocks = _blocks(self._cells(image), self.block)
        _normalise(blocks, self.norm.startswith("l2"), self.norm == "l2-hys")
        return np.sqrt(blocks.ravel()) if self.norm == "l1-sqrt" else blocks.ravel()

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        """Draw each cell with its mean over the blocks that hold it."""
        blocks, cells = values.reshape(self._shape), self.size // self.cell
        sums, counts = np.zeros((cells, cells, self.orientations)), np.zeros((cells, cells, 1))
        for y, x in np.ndindex(self.block, self.block):
            sums[y : y + len(blocks), x : x + len(blocks)] += blocks[:, :, y, x]
            counts[y : y + len(blocks), x : x + len(blocks)] += 1
        gradients = (np.arange(self.orientations) + 0.5) * 180 / self.orientations
        edge_stars(figure, image, sums / counts, 90 - gradients, cells * self.cell / self.size)

    def _cells(self, image: Image) -> Array:
        grey = image.resized_grey(self.size, self.size)
        if self.sqrt:
            down, across = _gradients(np.sqrt(grey, dtype=np.float64))
            bins = _bins_of(down, across, self.orientations)
        else:
            down, across = _gradients(grey.astype(np.int16))
            bins = _looked_up(down, across, _bin_table(self.orientations))
        return _pool(down, across, bins, self.cell, self.orientations)


def _bins_of(down: Array, across: Array, orientations: int) -> Array:
    degrees = np.degrees(np.arctan2(down, across)) % 180
    starts = np.float32(180 / orientations) * np.arange(orientations, dtype=np.float32)
    return np.asarray(np.searchsorted(starts, degrees, "right") - 1, np.uint8)


@lru_cache(maxsize=8)
def _bin_table(orientations: int) -> Array:
    """Return the bin of every pair of differences, each of which is stored plus 256."""
    down, across = np.indices((512, 512)) - 256
    return _bins_of(down, across, orientations).ravel()


@kernel()
def _gradients(levels: Array) -> tuple[Array, Array]:
    down, across = np.zeros_like(levels), np.zeros_like(levels)
    for y in range(len(levels)):
        left, right, out = levels[y, :-2], levels[y, 2:], across[y, 1:-1]
        for x in range(len(out)):
            out[x] = right[x] - left[x]
    for y in range(1, len(levels) - 1):
        above, below, out = levels[y - 1], levels[y + 1], down[y]
        for x in range(len(out)):
            out[x] = below[x] - above[x]
    return down, across


@kernel()
def _looked_up(down: Array, across: Array, table: Array) -> Array:
    bins = np.empty(down.shape, np.uint8)
    for y in range(len(bins)):
        for x in range(len(bins)):
            bins[y, x] = table[np.uintp((down[y, x] + 256) * 512 + across[y, x] + 256)]
    return bins


@kernel(fastmath=True)
def _pool(down: Array, across: Array, bins: Array, cell: int, orientations: int) -> Array:
    """Return cells × cells × orientations. Each column of pixels is summed on its own first."""
    count = len(bins) // cell
    cells = np.zeros((count, count, orientations))
    magnitudes = np.empty(count * cell, np.float32)
    for row in range(count):
        columns = np.zeros((count * cell, orientations), np.float32)
        for y in range(row * cell, (row + 1) * cell):
            dy, dx, bin_of = down[y], across[y], bins[y]
            for x in range(len(magnitudes)):
                magnitudes[x] = np.sqrt(np.float32(dy[x]) ** 2 + np.float32(dx[x]) ** 2)
            for x in range(len(magnitudes)):
                columns[x, bin_of[x]] += magnitudes[x]
        for column in range(count):
            for x in range(column * cell, (column + 1) * cell):
                for o in range(orientations):
                    cells[row, column, o] += columns[np.uintp(x), o] / cell**2
    return cells


@kernel(brief=True)
def _blocks(cells: Array, block: int) -> Array:
    """Return a row for each block."""
    count, orientations = len(cells) - block + 1, cells.shape[2]
    blocks = np.empty((count, count, block, block, orientations))
    for row, column, y, x in np.ndindex(blocks.shape[:4]):
        for o in range(orientations):
            blocks[row, column, y, x, o] = cells[row + y, column + x, o]
    return blocks.reshape(count * count, -1)


@kernel(fastmath=True, brief=True)
def _normalise(blocks: Array, by_squares: bool, clips: bool) -> None:
    """Divide each block by its norm. With `clips`, then clip it and divide it again."""
    for block in blocks:
        for turn in range(1 + clips):
            total = 0.0
            for i in range(len(block)):
                block[i] = min(block[i], _CLIP) if turn else block[i]
                total += block[i] ** 2 if by_squares else block[i]
            factor = 1 / (np.sqrt(total + _EPSILON**2) if by_squares else total + _EPSILON)
            for i in range(len(block)):
                block[i] *= factor
