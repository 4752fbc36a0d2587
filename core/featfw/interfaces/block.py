"""The matrices that fusions and classifiers are given.

A block hands out rows on request, so that they can stay on disk until they are needed. It also
remembers the blocks that it was made from. The squared distance between two joined rows is the sum
of those between their parts, so each descriptor's distances need to be computed only once.
"""

from collections.abc import Callable, Sequence

import numpy as np

from featfw.support.arrays import Array, squared_distances
from featfw.support.threads import ordered_map

_STRIP = 512  # Rows in one matrix product. Fixed, so that rounding does not depend on the threads.


class Block:
    """The float32 features of some images, one row an image.

    A block made with `reuse` keeps the first distances that it is asked for. Every fold, and every
    pipeline that joins the block, then shares them.
    """

    _reuse = False
    _kept: tuple[Array, Array] | None = None

    def __init__(self, values: Array, *, reuse: bool = False) -> None:
        self._values = np.asarray(values, dtype=np.float32)
        self._reuse = reuse
        self.shape: tuple[int, ...] = self._values.shape

    def __len__(self) -> int:
        return self.shape[0]

    @staticmethod
    def join(blocks: Sequence[Block], factors: Sequence[float] | None = None) -> Block:
        """Return the blocks side by side, each multiplied by its factor, without copying them."""
        return _Joined(blocks, [1.0] * len(blocks) if factors is None else factors)

    @staticmethod
    def on_demand(shape: tuple[int, ...], take: Callable[[Array | slice], Array]) -> Block:
        """Return a block whose rows are fetched or computed whenever they are asked for."""
        return _OnDemand(shape, take)

    @property
    def values(self) -> Array:
        """The whole matrix, in memory. Do not write to it."""
        return self.take(slice(None))

    def take(self, rows: Array | slice) -> Array:
        """Return some rows of the matrix."""
        return self._values[rows]

    def subset(self, rows: Array, *, reuse: bool = False) -> Block:
        """Return the block of just these rows, without copying them."""
        return _Subset(self, rows, reuse)

    def squared_distances(self, rows: Array, jobs: int = 1) -> Array:
        """Return the squared distances among `rows`. Do not write to the result."""
        if self._kept:
            positions, distances = self._kept[0][rows], self._kept[1]
            if np.array_equal(positions, np.arange(len(distances))):
                return distances
            if positions.min() >= 0:
                return distances[positions].take(positions, axis=1)
        distances = self._measure(rows, jobs)
        if self._reuse and not self._kept:
            positions = np.full(len(self), -1)
            positions[rows] = np.arange(len(rows))
            self._kept = positions, distances
        return distances

    def _measure(self, rows: Array, jobs: int) -> Array:
        points = self.take(rows)
        points -= points.mean(axis=0)
        norms = np.einsum("ij,ij->i", points, points)
        distances = np.empty((len(rows), len(rows)), np.float32)

        def fill(start: int) -> None:
            stop = start + _STRIP
            strip = squared_distances(points[start:stop], points[start:], norms[start:])
            distances[start:, start:stop] = strip.T
            distances[start:stop, start:] = strip

        list(ordered_map(fill, range(0, len(rows), _STRIP), jobs))
        np.fill_diagonal(distances, 0)
        return distances


class _OnDemand(Block):
    def __init__(self, shape: tuple[int, ...], take: Callable[[Array | slice], Array]) -> None:
        self.shape, self._take = shape, take

    def take(self, rows: Array | slice) -> Array:
        return np.asarray(np.require(self._take(rows), np.float32, "W"))


class _Subset(Block):
    def __init__(self, whole: Block, rows: Array, reuse: bool) -> None:
        self._whole, self._rows, self._reuse = whole, rows, reuse
        self.shape = len(rows), whole.shape[1]

    def take(self, rows: Array | slice) -> Array:
        return self._whole.take(self._rows[rows])

    def _measure(self, rows: Array, jobs: int) -> Array:
        return self._whole.squared_distances(self._rows[rows], jobs)


class _Joined(Block):
    def __init__(self, blocks: Sequence[Block], factors: Sequence[float]) -> None:
        self._parts = [(b, np.float32(f)) for b, f in zip(blocks, factors, strict=True)]
        self.shape = len(blocks[0]), sum(block.shape[1] for block in blocks)

    def take(self, rows: Array | slice) -> Array:
        joined, start = np.empty((len(np.arange(len(self))[rows]), self.shape[1]), np.float32), 0
        for block, factor in self._parts:
            np.multiply(block.take(rows), factor, out=joined[:, start : start + block.shape[1]])
            start += block.shape[1]
        return joined

    def _measure(self, rows: Array, jobs: int) -> Array:
        total = np.zeros((len(rows), len(rows)), np.float32)
        for block, factor in self._parts:
            total += block.squared_distances(rows, jobs) * factor**2
        return total
