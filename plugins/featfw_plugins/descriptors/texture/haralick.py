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
Neighbours differ little, so few rows of that table are in use, and only those are summed.
"""

import math
from typing import Literal

import numpy as np

from featfw import Array, Descriptor, Image, Invariant, invariants, kernel, param
from featfw.distances import Manhattan
from featfw_plugins.descriptors.masked import mask_of

FEATURES = (
    *("asm", "contrast", "correlation", "variance", "inverse_difference_moment"),
    *("sum_average", "sum_variance", "sum_entropy", "entropy"),
    *("difference_variance", "difference_entropy", "information_1", "information_2"),
)
# Each direction's step, down and to the right.
DIRECTIONS = {"horizontal": (0, 1), "falling": (1, 1), "vertical": (1, 0), "rising": (1, -1)}

_STEPS = np.array(list(DIRECTIONS.values()))
_FEATURE_COUNT = len(FEATURES)
_TABULATED = 1024
_N_LOG_N = np.arange(_TABULATED) * np.log2(np.arange(_TABULATED).clip(1))


class Haralick(Descriptor):
    """Give 13 co-occurrence features of the grey image in four directions, as mahotas does.

    In a region both pixels of a pair are inside. Where a step finds no pair, each pixel is paired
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
        grey = image.grey if self.levels == 256 else image.view(_reduced, self.levels)
        mask, as_paper = mask_of(image), self.difference_variance == "paper"
        features = np.array([_features(grey, mask, d, as_paper) for d in self.distances])
        return (features.mean(axis=1) if self.mean else features).ravel()


def _reduced(image: Image, levels: int) -> Array:
    return (image.grey * np.uint16(levels) >> 8).astype(np.uint8)


@kernel()
def _features(grey: Array, mask: Array | None, distance: int, as_paper: bool) -> Array:
    features, table = np.empty((len(_STEPS), _FEATURE_COUNT)), np.zeros((256, 256), np.uint32)
    levels = 0
    for y in range(len(grey)):
        line = grey[y]
        for x in range(len(line)):
            if mask is not None and not mask[y, x]:
                continue
            levels = max(levels, line[x] + 1)
    for direction in range(len(_STEPS)):
        down, right = distance * _STEPS[direction, 0], distance * _STEPS[direction, 1]
        if down >= grey.shape[0] or abs(right) >= grey.shape[1]:
            down = right = 0
        pairs, differences = _count(grey, mask, down, right, table.ravel())
        if not pairs:
            pairs, differences = _count(grey, mask, 0, 0, table.ravel())
        differences = min(differences, levels)
        _statistics(table[:differences], pairs, levels, as_paper, features[direction])
    return features


@kernel()
def _count(grey: Array, mask: Array | None, down: int, right: int, table: Array) -> tuple[int, int]:
    """Count pairs at difference · 256 + lower level. Return their number, and the rows used."""
    rows, columns = grey.shape[0] - down, grey.shape[1] - abs(right)
    cells, last, pairs = np.empty(columns, np.uint16), np.uint16(0), 0
    for y in range(rows):
        one, other = grey[y, max(-right, 0) :], grey[y + down, max(right, 0) :]
        for x in range(columns):
            low, high = min(one[x], other[x]), max(one[x], other[x])
            cells[x] = np.uint16(np.uint16(high - low) << np.uint16(8)) | low
            last = max(last, cells[x])
        if mask is None:
            for x in range(columns):
                table[cells[x]] += np.uint32(1)
            pairs += columns
        else:
            first, second = mask[y, max(-right, 0) :], mask[y + down, max(right, 0) :]
            for x in range(columns):
                are_inside = np.uint32(first[x] & second[x])
                table[cells[x]] += are_inside
                pairs += int(are_inside)
    return pairs, int(last) // 256 + 1


@kernel(fastmath=True)
def _statistics(table: Array, pairs: int, levels: int, as_paper: bool, out: Array) -> None:
    """Fill `out` with the features, and leave the table empty."""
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
    out[7], out[8] = _entropy(sums.ravel(), pairs), entropy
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
