"""Zernike moments: how much of each polynomial on a disc a picture holds, however it is turned.

1. Lay a disc, whose radius is half the shorter side, around the grey image's centre of mass. For a
   region, only its pixels count, and the disc is just large enough to hold it.
2. With z = x + iy running over the unit disc, the polynomial of degree n and repetition m is
   Σ (−1)^s (n − s)! / (s! ((n + m)/2 − s)! ((n − m)/2 − s)!) · |z|^(n − 2s − m) · z^m.
3. Its moment is (n + 1)/π times its mean over the disc's pixels, weighted by their grey levels.
4. Give each moment's magnitude.

Each polynomial is a sum of terms x^p y^q. So one pass takes the means of those terms, a row at a
time, and a fixed matrix makes all the moments of them.
"""

from functools import cache
from math import comb, factorial, pi, sqrt

import numpy as np

from featfw import Array, Descriptor, Image, Regions, invariants, kernel, param
from featfw.distances import Manhattan
from featfw_plugins.descriptors.objects.base import own_runs

# The terms cancel more with every degree. Up to this one, float64 leaves eight digits.
_HIGHEST_DEGREE = 20


class Zernike(Descriptor):
    """Give the magnitudes of the moments, as mahotas does. A black disc gives zeros."""

    degree: int = param(8, "The highest degree.", minimum=0, maximum=_HIGHEST_DEGREE)

    source = "Teague 1980"
    value_range = (0, (_HIGHEST_DEGREE + 1) / pi + 1e-6)
    invariants = (invariants.FLIPS.within(1e-6), invariants.QUARTER_TURNS.within(1e-6))
    search_distance = Manhattan(standardised=True)

    def names(self) -> list[str]:
        return [f"n{n}_m{m}" for n, m in _orders(self.degree)]

    def describe(self, image: Image) -> Array:
        if image.is_masked:
            return self.describe_regions(image, image.view(own_runs)).ravel()
        means = np.zeros((1, self.degree + 1, self.degree + 1))
        _disc_means(image.grey, means[0])
        return self._magnitudes(means).ravel()

    def describe_regions(self, image: Image, regions: Regions) -> Array:
        means = np.zeros((len(regions), self.degree + 1, self.degree + 1))
        _region_means(image.grey, regions.boxes, regions.runs, regions.starts, means)
        return self._magnitudes(means)

    def _magnitudes(self, means: Array) -> Array:
        parts = means.reshape(len(means), -1) @ _polynomials(self.degree)
        return np.asarray(abs(parts.view(complex)))


def _orders(degree: int) -> list[tuple[int, int]]:
    return [(n, m) for n in range(degree + 1) for m in range(n % 2, n + 1, 2)]


@cache
def _polynomials(degree: int) -> Array:
    """Return, for each x^p y^q, the real and the imaginary part of its factor in each moment."""
    factors = np.zeros((len(_orders(degree)), degree + 1, degree + 1), complex)
    for row, (n, m) in enumerate(_orders(degree)):
        for s in range((n - m) // 2 + 1):
            rings = (n - m) // 2 - s  # The power of x² + y².
            divisor = factorial(s) * factorial((n + m) // 2 - s) * factorial(rings)
            radial = (-1) ** s * (factorial(n - s) // divisor) * (n + 1) / pi
            for j, k in np.ndindex(rings + 1, m + 1):
                q = 2 * j + k
                factors[row, n - 2 * s - q, q] += radial * comb(rings, j) * comb(m, k) * 1j**k
    return np.ascontiguousarray(factors.reshape(len(factors), -1).T).view(float)


@kernel()
def _disc_means(grey: Array, means: Array) -> None:
    """Do it for the disc of a whole picture, whose rows are runs as those of a region are."""
    (height, width), radius = grey.shape, min(grey.shape) / 2
    runs = np.zeros((height, 3), np.int32)
    for y in range(height):
        runs[y, 0], runs[y, 2] = y, width
    across, down = _offsets(grey, runs, 0, width)
    for y in range(height):
        left, right, rise = 0, width, (down[y] / radius) ** 2
        while left < right and np.sqrt((across[left] / radius) ** 2 + rise) > 1:
            left += 1
        while left < right and np.sqrt((across[right - 1] / radius) ** 2 + rise) > 1:
            right -= 1
        runs[y, 1], runs[y, 2] = left, right - left
    _term_means(grey, runs, 0, across, down, radius, means)


@kernel()
def _region_means(grey: Array, boxes: Array, all_runs: Array, starts: Array, means: Array) -> None:
    for index in range(len(boxes)):
        runs, left = all_runs[starts[index] : starts[index + 1]], boxes[index, 1]
        across, down = _offsets(grey, runs, left, boxes[index, 3])
        furthest = 0.0
        for i in range(len(runs)):
            first = runs[i, 1] - left
            reach = max(abs(across[first]), abs(across[first + runs[i, 2] - 1]))
            furthest = max(furthest, reach**2 + down[i] ** 2)
        # The disc reaches the far edge of the furthest pixel.
        _term_means(grey, runs, left, across, down, sqrt(furthest) + 0.5, means[index])


@kernel()
def _offsets(grey: Array, runs: Array, left: int, width: int) -> tuple[Array, Array]:
    """Return how far from the centre of mass each column from `left` on is, and each run."""
    mass = by_x = by_y = 0
    for i in range(len(runs)):
        line, in_run, by_place = grey[runs[i, 0], runs[i, 1] :][: runs[i, 2]], 0, 0
        for x in range(len(line)):
            in_run += line[x]
            by_place += x * line[x]
        mass += in_run
        by_x, by_y = by_x + by_place + (runs[i, 1] - left) * in_run, by_y + runs[i, 0] * in_run
    # Taking differences of whole numbers first gives a flipped image exactly the same disc.
    across, down = np.empty(width), np.empty(len(runs))
    for x in range(width):
        across[x] = (x * mass - by_x) / max(mass, 1)
    for i in range(len(runs)):
        down[i] = (runs[i, 0] * mass - by_y) / max(mass, 1)
    return across, down


@kernel(fastmath=True)
def _term_means(
    grey: Array, runs: Array, left: int, across: Array, down: Array, radius: float, sums: Array
) -> None:
    """Set `sums[p, q]`, which starts at zero, to the weighted mean of x^p y^q over the runs."""
    powers = np.ones((len(sums), len(across)))
    for p in range(1, len(sums)):
        for x in range(len(across)):
            powers[p, x] = powers[p - 1, x] * across[x] / radius
    for i in range(len(runs)):
        line = grey[runs[i, 0], runs[i, 1] :][: runs[i, 2]]
        for p in range(len(sums)):
            term = _dot(line, powers[p, runs[i, 1] - left :])
            for q in range(len(sums) - p):
                sums[p, q] += term
                term *= down[i] / radius
    if sums[0, 0]:
        sums /= sums[0, 0]


@kernel(fastmath=True, inline=True)
def _dot(levels: Array, powers: Array) -> float:
    total = 0.0
    for x in range(len(levels)):
        total += levels[x] * powers[x]
    return total
