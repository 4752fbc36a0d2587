"""Haralick's features: statistics of which grey levels lie next to which.

1. For a direction and a distance, count each pair of grey levels, both ways round. Scaled to sum
   to 1, that is the co-occurrence matrix p(i, j).
2. Sum it into the distributions of i, of i + j and of |i − j|.
3. Thirteen features follow from those, and from the matrix's own energy and entropy.

Three things are as in mahotas. Logarithms are to base 2. The sum variance is about the sum average,
where the paper misprints the sum entropy. And the difference variance is the variance of the
probabilities of |i − j|, from 0 up to the image's highest level. The paper's, on request, is
the variance of |i − j| itself.

The matrix is symmetric, so a pair is counted once, by its difference and its lower level.
Neighbours differ little, so for a whole picture only the rows of that table that are in use are
summed. A region has few pairs, so for it only the cells of those pairs are.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np

from featfw import Array, Descriptor, Image, Invariant, Regions, invariants, kernel, param
from featfw.distances import Manhattan
from featfw_plugins.descriptors.objects.base import own_runs

FEATURES = (
    *("asm", "contrast", "correlation", "variance", "inverse_difference_moment"),
    *("sum_average", "sum_variance", "sum_entropy", "entropy"),
    *("difference_variance", "difference_entropy", "information_1", "information_2"),
)
# Each direction's step, down and to the right.
DIRECTIONS = {"horizontal": (0, 1), "falling": (1, 1), "vertical": (1, 0), "rising": (1, -1)}

# These are the counts of each level, of each sum of two and of each difference, and then the
# matrix's sums of n² and of n · log₂ n.
type Sums = tuple[Array, Array, Array, float, float]

_STEPS = np.array(list(DIRECTIONS.values()))
_FEATURE_COUNT = len(FEATURES)
_TABULATED = 1024
_N_LOG_N = np.arange(_TABULATED) * np.log2(np.arange(_TABULATED).clip(1))


class Haralick(Descriptor):
    """Give 13 co-occurrence features of the grey image in four directions, as mahotas does.

    In a region, both pixels of a pair are inside. Where a step finds no pair, each pixel is paired
    with itself.
    """

    distances: tuple[int, ...] = param((1,), "How far apart, in pixels.", minimum=1, maximum=1000)
    levels: int = param(256, "Reduce the image to this many grey levels.", minimum=2, maximum=256)
    mean: bool = param(False, "Give the mean over the four directions.")
    difference_variance: Literal["mahotas", "paper"] = param(
        "mahotas", "The variance of the probabilities of |i − j|, or the paper's of |i − j| itself."
    )

    source = "Haralick, Shanmugam and Dinstein 1973"
    value_range = (-1, 4 * 255**2)
    search_distance = Manhattan(standardised=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.distances = tuple(dict.fromkeys(self.distances))

    @property
    def invariants(self) -> tuple[Invariant, ...]:
        turns = (invariants.FLIPS, invariants.QUARTER_TURNS) if self.mean else ()
        return invariants.HALF_TURN, *(law.within(1e-6) for law in turns)

    def names(self) -> list[str]:
        directions = ["mean"] if self.mean else DIRECTIONS
        return [
            f"d{d}_{way}_{name}" for d in self.distances for way in directions for name in FEATURES
        ]

    def describe(self, image: Image) -> Array:
        if image.is_masked:
            return self.describe_regions(image, image.view(own_runs)).ravel()
        return self._rows(image, 1, _of_picture).ravel()

    def describe_regions(self, image: Image, regions: Regions) -> Array:
        return self._rows(image, len(regions), partial(_of_regions, regions.runs, regions.starts))

    def _rows(self, image: Image, count: int, fill: Callable[..., None]) -> Array:
        grey = image.grey if self.levels == 256 else image.view(_reduced, self.levels)
        features = np.empty((len(self.distances), count, len(_STEPS), _FEATURE_COUNT))
        for distance, out in zip(self.distances, features, strict=True):
            fill(grey, distance * _STEPS, self.difference_variance == "paper", out)
        chosen = features.mean(axis=2) if self.mean else features
        return np.asarray(chosen.swapaxes(0, 1).reshape(count, -1))


def _reduced(image: Image, levels: int) -> Array:
    return (image.grey * np.uint16(levels) >> 8).astype(np.uint8)


@kernel()
def _of_picture(grey: Array, steps: Array, as_paper: bool, features: Array) -> None:
    table, levels = np.zeros((256, 256), np.uint32), 0
    for line in grey:
        for x in range(len(line)):
            levels = max(levels, line[x] + 1)
    for direction in range(len(steps)):
        down, right = steps[direction, 0], steps[direction, 1]
        if down >= grey.shape[0] or abs(right) >= grey.shape[1]:
            down = right = 0
        pairs, differences = _count(grey, down, right, table.ravel())
        sums = _sum_rows(table[:differences], levels)
        _statistics(*sums, pairs, as_paper, features[0, direction])


@kernel()
def _of_regions(
    all_runs: Array, starts: Array, grey: Array, steps: Array, as_paper: bool, features: Array
) -> None:
    table = np.zeros(256 * 256, np.uint32)
    for index in range(len(features)):
        runs, levels = all_runs[starts[index] : starts[index + 1]], 0
        cells = np.empty(runs[:, 2].sum(), np.uint16)
        for i in range(len(runs)):
            line = grey[runs[i, 0], runs[i, 1] :]
            for x in range(runs[i, 2]):
                levels = max(levels, line[x] + 1)
        for direction in range(len(steps)):
            pairs = _list_pairs(grey, runs, steps[direction, 0], steps[direction, 1], cells)
            pairs = pairs or _list_pairs(grey, runs, 0, 0, cells)
            sums = _sum_cells(cells[:pairs], table, levels)
            _statistics(*sums, pairs, as_paper, features[index, direction])


@kernel(inline=True)
def _cell(one: int, other: int) -> int:
    """Return where a pair is counted: at difference · 256 + lower level."""
    low, high = min(one, other), max(one, other)
    return np.uint16(np.uint16(high - low) << np.uint16(8)) | low  # type: ignore[return-value]


@kernel()
def _list_pairs(grey: Array, runs: Array, down: int, right: int, cells: Array) -> int:
    """List the cell of each pair within the runs, and return the number of pairs."""
    pairs = i = j = 0
    while i < len(runs) and j < len(runs):
        # Run j is moved back by the step. Where it then overlaps run i, there are pairs.
        y, other_y = runs[i, 0], runs[j, 0] - down
        end, other_end = runs[i, 1] + runs[i, 2], runs[j, 1] + runs[j, 2] - right
        if y == other_y:
            first = max(runs[i, 1], runs[j, 1] - right)
            one, other, out = grey[y, first:], grey[y + down, first + right :], cells[pairs:]
            length = max(min(end, other_end) - first, 0)
            for x in range(length):
                out[x] = _cell(one[x], other[x])
            pairs += length
        if y < other_y or (y == other_y and end <= other_end):
            i += 1
        else:
            j += 1
    return pairs


@kernel()
def _count(grey: Array, down: int, right: int, table: Array) -> tuple[int, int]:
    """Count all the pairs of a picture. Return their number, and the rows of the table in use."""
    rows, columns = grey.shape[0] - down, grey.shape[1] - abs(right)
    cells, last = np.empty(columns, np.uint16), np.uint16(0)
    for y in range(rows):
        one, other = grey[y, max(-right, 0) :], grey[y + down, max(right, 0) :]
        for x in range(columns):
            cells[x] = _cell(one[x], other[x])
            last = max(last, cells[x])
        for x in range(columns):
            table[cells[x]] += np.uint32(1)
    return rows * columns, int(last) // 256 + 1


@kernel(fastmath=True)
def _sum_cells(cells: Array, table: Array, levels: int) -> Sums:
    """Return the sums of some listed pairs. The table starts and ends empty."""
    singles, differences = np.zeros(256, np.uint32), np.zeros(levels, np.uint32)
    sums = np.zeros(512, np.uint32)
    for i in range(len(cells)):
        table[cells[i]] += np.uint32(1)
    energy = surprise = 0.0
    for i in range(len(cells)):
        # A cell is emptied when its first pair comes, so its other pairs add nothing.
        count, table[cells[i]] = table[cells[i]], 0
        d, low = np.uintp(cells[i] >> 8), np.uintp(cells[i] & 255)
        singles[low] += count
        singles[low + d] += count
        sums[low + low + d] += count
        differences[d] += count
        energy += np.float64(count) ** 2 * (0.5 if d else 1.0)
        surprise += _N_LOG_N[count] if count < _TABULATED else count * math.log2(count)
    return singles, sums, differences, energy, surprise - (len(cells) - differences[0])


@kernel(fastmath=True)
def _sum_rows(table: Array, levels: int) -> Sums:
    """Return the sums of a table, and leave it empty."""
    singles, differences = np.zeros(256, np.uint32), np.zeros(levels, np.uint32)
    sums = np.zeros((2, 256), np.uint32)  # The even sums, and the odd ones.
    energy = surprise = 0.0
    for d in range(len(table)):
        counts, uppers, halves = table[d, : levels - d], singles[d:], sums[d % 2, d // 2 :]
        total, squares = np.uint32(0), 0.0
        for i in range(len(counts)):
            total += counts[i]
            squares += np.float64(counts[i]) ** 2
        if not total:
            continue
        for i in range(len(counts)):
            singles[i] += counts[i]
        for i in range(len(counts)):
            uppers[i] += counts[i]
        for i in range(len(counts)):
            halves[i] += counts[i]
        differences[d] = total
        # A count off the diagonal is shared between two cells of the matrix.
        energy += squares / 2 if d else squares
        surprise += _n_log_n(counts) - (total if d else 0)
        for i in range(len(counts)):
            counts[i] = 0
    return singles, sums.ravel(), differences, energy, surprise


@kernel(fastmath=True)
def _statistics(
    singles: Array,
    sums: Array,
    differences: Array,
    energy: float,
    surprise: float,
    pairs: int,
    as_paper: bool,
    out: Array,
) -> None:
    """Fill `out` with the features."""
    levels = len(differences)
    contrast = homogeneity = mean = variance = mean_difference = difference_squares = 0.0
    for i in range(levels):
        mean += i * singles[i] / (2 * pairs)
        mean_difference += i * differences[i] / pairs
        contrast += i * i * differences[i] / pairs
        homogeneity += differences[i] / pairs / (1 + i * i)
        difference_squares += (differences[i] / pairs - 1 / levels) ** 2
    for i in range(levels):
        variance += (i - mean) ** 2 * singles[i] / (2 * pairs)
    entropy, single_entropy = (
        max(math.log2(pairs) - surprise / pairs, 0),
        _entropy(singles, 2 * pairs),
    )
    information = max(2 * single_entropy - entropy, 0)
    is_flat = singles.max() == 2 * pairs
    out[0], out[1] = energy / pairs**2, contrast
    out[2], out[3], out[4] = (
        1 if is_flat else max(1 - contrast / (2 * variance), -1),
        variance,
        homogeneity,
    )
    out[5], out[6] = 2 * mean, max(4 * variance - contrast, 0)
    out[7], out[8] = _entropy(sums, pairs), entropy
    out[9] = max(contrast - mean_difference**2, 0) if as_paper else difference_squares / levels
    out[10] = _entropy(differences, pairs)
    out[11] = 0 if is_flat else max(-information / single_entropy, -1)
    out[12] = 0 if is_flat else np.sqrt(1 - np.exp(-2 * information))


@kernel(fastmath=True)
def _entropy(counts: Array, total: int) -> float:
    return max(math.log2(total) - _n_log_n(counts) / total, 0)


@kernel(fastmath=True)
def _n_log_n(counts: Array) -> float:
    """Return the sum of n · log₂ n. Few counts are too large for the table."""
    total, largest = 0.0, np.uint32(0)
    for i in range(len(counts)):
        total += _N_LOG_N[counts[i] if counts[i] < _TABULATED else np.uint32(0)]
        largest = max(largest, counts[i])
    if largest >= _TABULATED:
        for count in counts:
            total += count * math.log2(count) if count >= _TABULATED else 0
    return total
