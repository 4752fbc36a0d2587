"""The regions of one picture, as boxes and as runs of pixels."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featfw.images.decode import ImageLike
from featfw.images.geometry import Size
from featfw.support.arrays import Array, connected_components
from featfw.support.errors import UsageError
from featfw.support.kernels import kernel

MAX_REGIONS = 10**6


class Box(NamedTuple):
    """A region's number within its picture, and the pixels that enclose it, counted from 0."""

    region: int
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Regions:
    """Some regions of a picture. Their memory follows their pixels, and not the picture's.

    Attributes:
        boxes: A row of int64 for each region, with the fields of a `Box`.
        runs: Rows of int32 with a y, an x and a length. Each region's runs are in raster order.
        starts: Where each region's runs start, and then where the last ones end. A region with no
            runs is its whole box.
    """

    boxes: Array
    runs: Array
    starts: Array

    @classmethod
    def of_boxes(cls, boxes: Array) -> Regions:
        """Return regions that fill these boxes."""
        check_count(len(boxes))
        no_runs = np.empty((0, 3), np.int32), np.zeros(len(boxes) + 1, np.int64)
        return cls(np.asarray(boxes, np.int64).reshape(-1, 5), *no_runs)

    @classmethod
    def of_labels(cls, labels: Array, *, pieces: bool = False) -> Regions:
        """Return a region for each value but 0, or with `pieces` for each connected piece."""
        runs, values = runs_of(labels)
        return cls.of_runs(runs, piece_numbers(runs, values) if pieces else values)

    @classmethod
    def of_runs(cls, runs: Array, numbers: Array) -> Regions:
        """Return the regions that runs in raster order make, given each run's region."""
        # NumPy sorts numbers of up to 16 bits in linear time.
        narrow = numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))))
        order = narrow.argsort(kind="stable")
        runs, numbers = runs.take(order, axis=0), narrow.take(order).astype(np.int64)
        check_count(count := int(np.count_nonzero(numbers[1:] != numbers[:-1])) + bool(len(runs)))
        boxes, starts = np.empty((count, 5), np.int64), np.zeros(count + 1, np.int64)
        _enclose(runs, numbers, boxes, starts)
        return cls(boxes, runs, starts)

    @classmethod
    def joined(cls, parts: Sequence[Regions]) -> Regions:
        """Return the regions of one or more parts, in order."""
        counts = np.concatenate([np.diff(part.starts) for part in parts])
        check_count(len(counts))
        boxes, runs = [part.boxes for part in parts], [part.runs for part in parts]
        return cls(np.concatenate(boxes), np.concatenate(runs), np.r_[0, counts.cumsum()])

    def __len__(self) -> int:
        return len(self.boxes)

    def box(self, index: int) -> Box:
        """Return the box of the region in this place."""
        return Box(*self.boxes[index].tolist())

    def mask(self, index: int) -> Array | None:
        """Return which pixels of its box a region has, or None if it is given as that box alone."""
        runs = self.runs[self.starts[index] : self.starts[index + 1]]
        if not len(runs):
            return None
        _, x, y, width, height = self.boxes[index].tolist()
        _paint(runs, x, y, mask := np.zeros((height, width), bool))
        return mask

    def are_outlined(self, size: Size) -> Array:
        """Return whether each region has runs, and is less than all of a picture of this size."""
        areas = _areas(self.runs, self.starts)
        return np.asarray((areas > 0) & (areas < size[0] * size[1]))

    def take(self, indices: Array) -> Regions:
        """Return the regions in these places."""
        if np.array_equal(indices, np.arange(len(self))):
            return self
        counts = self.starts[indices + 1] - self.starts[indices]
        starts = np.r_[0, counts.cumsum()]
        return Regions(
            self.boxes[indices], self.runs[_ranges(self.starts[indices], counts)], starts
        )

    def packed(self) -> bytes:
        """Return them in few bytes, which `unpacked` reads."""
        counts = np.array([len(self), len(self.runs)], np.int64)
        # From one run to the next the numbers change little, which packs well.
        steps = np.diff(self.runs, axis=0, prepend=np.zeros((1, 3), np.int32)).T
        arrays = counts, self.boxes, self.starts, steps
        return zlib.compress(b"".join(array.tobytes() for array in arrays), 1)

    @classmethod
    def unpacked(cls, packed: bytes) -> Regions:
        """Return the regions that `packed` gave these bytes for."""
        content = zlib.decompress(packed)
        count, run_count = np.frombuffer(content, np.int64, 2).tolist()
        wide = np.frombuffer(content, np.int64, 6 * count + 3)
        steps = np.frombuffer(content, np.int32, offset=wide.nbytes).reshape(3, run_count)
        runs = np.ascontiguousarray(steps.cumsum(axis=1, dtype=np.int32).T)
        return cls(
            wide[2 : 2 + 5 * count].reshape(-1, 5).copy(), runs, wide[2 + 5 * count :].copy()
        )


class MarkedPicture:
    """A picture of this size, with regions that are kept packed until they are described.

    Attributes:
        boxes: As in `Regions`.
        digest: It stands for the regions.
    """

    def __init__(self, source: ImageLike, size: Size, regions: Regions) -> None:
        self.source, self.size, self.boxes = source, size, regions.boxes
        self.packed = regions.packed()
        self.digest = hashlib.sha256(self.packed).digest()


def check_count(count: int) -> None:
    """Refuse too many regions in one picture."""
    if count > MAX_REGIONS:
        raise UsageError(f"A picture may have at most {MAX_REGIONS:,} regions, not {count:,}.")


def runs_of(labels: Array) -> tuple[Array, Array]:
    """Return the runs of each value but 0 in a label image, in raster order, and their values."""
    width, flat = labels.shape[1], labels.ravel()
    is_first = np.ones(len(flat) + 1, bool)
    np.not_equal(flat[1:], flat[:-1], out=is_first[1:-1])
    is_first[::width] = True
    firsts = np.flatnonzero(is_first)
    values = flat.take(firsts[:-1])
    kept = np.flatnonzero(values != 0)
    return _runs_between(firsts, kept, width), values.take(kept)


@kernel()
def _runs_between(firsts: Array, kept: Array, width: int) -> Array:
    """Return the runs that start at some of these places in a flattened picture."""
    runs, y = np.empty((len(kept), 3), np.int32), 0
    for i in range(len(kept)):
        first, end = firsts[kept[i]], firsts[kept[i] + 1]
        while (y + 1) * width <= first:
            y += 1
        runs[i, 0], runs[i, 1], runs[i, 2] = y, first - y * width, end - first
    return runs


@kernel()
def _enclose(runs: Array, numbers: Array, boxes: Array, starts: Array) -> None:
    """Fill in the box of each region and where its runs end, given runs in order of region."""
    for index in range(len(boxes)):
        first = end = starts[index]
        left = right = runs[first, 1]
        while end < len(runs) and numbers[end] == numbers[first]:
            left, right = min(left, runs[end, 1]), max(right, runs[end, 1] + runs[end, 2])
            end += 1
        box, top, starts[index + 1] = boxes[index], runs[first, 0], end
        box[0], box[1], box[2] = numbers[first], left, top
        box[3], box[4] = right - left, runs[end - 1, 0] + 1 - top


@kernel()
def _areas(runs: Array, starts: Array) -> Array:
    areas = np.zeros(len(starts) - 1, np.int64)
    for index in range(len(areas)):
        for i in range(starts[index], starts[index + 1]):
            areas[index] += runs[i, 2]
    return areas


@kernel(brief=True)
def _paint(runs: Array, left: int, top: int, mask: Array) -> None:
    for i in range(len(runs)):
        mask[runs[i, 0] - top, runs[i, 1] - left :][: runs[i, 2]] = True


def piece_numbers(runs: Array, values: Array) -> Array:
    """Number from 1 the pieces that runs of one value make, where they touch even at a corner."""
    y, x, lengths = runs.astype(np.int64).T
    stride = (x + lengths).max(initial=0) + 2
    firsts = y * stride + x
    ends = firsts + lengths
    # The runs that touch one from below are a range of those in the next row.
    lowest = np.searchsorted(ends, firsts + stride)
    counts = np.searchsorted(firsts, ends + stride, "right") - lowest
    pairs = np.column_stack([np.repeat(np.arange(len(runs)), counts), _ranges(lowest, counts)])
    roots = connected_components(len(runs), pairs[values[pairs[:, 0]] == values[pairs[:, 1]]])
    return np.asarray((roots == np.arange(len(runs))).cumsum()[roots])


def _ranges(starts: Array, counts: Array) -> Array:
    """Return so many consecutive numbers from each start, all in one array."""
    return np.asarray(
        np.repeat(starts - counts.cumsum() + counts, counts) + np.arange(counts.sum())
    )
