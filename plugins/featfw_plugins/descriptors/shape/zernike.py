"""Zernike moments: how much of each polynomial on a disc a picture holds, however it is turned.

1. Lay a disc, whose radius is half the shorter side, around the grey image's centre of mass. For a
   region, all else is black, and the disc is just large enough to hold it.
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

from featfw import Array, Descriptor, Image, invariants, kernel, param
from featfw.distances import Manhattan
from featfw_plugins.descriptors.masked import mask_of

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
        grey, radius = image.grey, min(image.width, image.height) / 2
        if (mask := mask_of(image)) is not None:
            grey = grey * mask
            radius = _reach(grey, mask)
        means = _term_means(grey, self.degree, radius)
        return np.asarray(abs(_polynomials(self.degree) @ means.ravel()))


def _orders(degree: int) -> list[tuple[int, int]]:
    return [(n, m) for n in range(degree + 1) for m in range(n % 2, n + 1, 2)]


@cache
def _polynomials(degree: int) -> Array:
    """Return, for each moment, the factor of each x^p y^q."""
    factors = np.zeros((len(_orders(degree)), degree + 1, degree + 1), complex)
    for row, (n, m) in enumerate(_orders(degree)):
        for s in range((n - m) // 2 + 1):
            rings = (n - m) // 2 - s  # The power of x² + y².
            divisor = factorial(s) * factorial((n + m) // 2 - s) * factorial(rings)
            radial = (-1) ** s * (factorial(n - s) // divisor) * (n + 1) / pi
            for j, k in np.ndindex(rings + 1, m + 1):
                q = 2 * j + k
                factors[row, n - 2 * s - q, q] += radial * comb(rings, j) * comb(m, k) * 1j**k
    return factors.reshape(len(factors), -1)


@kernel()
def _centre_of_mass(grey: Array) -> tuple[int, int, int]:
    """Return the sums of the grey levels, of those times x, and of those times y."""
    mass = by_x = by_y = 0
    for y in range(len(grey)):
        line, in_row = grey[y], 0
        for x in range(len(line)):
            in_row += line[x]
            by_x += x * line[x]
        mass, by_y = mass + in_row, by_y + y * in_row
    return mass, by_x, by_y


@kernel()
def _reach(grey: Array, mask: Array) -> float:
    """Return the distance from the centre of mass to the far edge of the furthest pixel."""
    mass, by_x, by_y = _centre_of_mass(grey)
    centre_x, centre_y, furthest = by_x / max(mass, 1), by_y / max(mass, 1), 0.0
    for y in range(len(mask)):
        for x in range(mask.shape[1]):
            if mask[y, x]:
                furthest = max(furthest, (x - centre_x) ** 2 + (y - centre_y) ** 2)
    return sqrt(furthest) + 0.5


@kernel()
def _term_means(grey: Array, degree: int, radius: float) -> Array:
    """Return the weighted mean of x^p y^q over the disc, at [p, q]."""
    (height, width), sums = grey.shape, np.zeros((degree + 1, degree + 1))
    mass, by_x, by_y = _centre_of_mass(grey)
    if not mass:
        return sums
    powers = np.ones((degree + 1, width))
    # Taking differences of whole numbers first gives a flipped image exactly the same disc.
    across = np.empty(width)
    for x in range(width):
        across[x] = (x * mass - by_x) / mass / radius
        for p in range(degree):
            powers[p + 1, x] = powers[p, x] * across[x]
    for y in range(height):
        down, left, right = (y * mass - by_y) / mass / radius, 0, width
        if abs(down) > 1:
            continue
        while left < right and np.sqrt(across[left] ** 2 + down**2) > 1:
            left += 1
        while left < right and np.sqrt(across[right - 1] ** 2 + down**2) > 1:
            right -= 1
        for p in range(degree + 1):
            term = _dot(grey[y, left:right], powers[p, left:right])
            for q in range(degree + 1 - p):
                sums[p, q] += term
                term *= down
    return sums / sums[0, 0] if sums[0, 0] else sums


@kernel(fastmath=True)
def _dot(levels: Array, powers: Array) -> float:
    total = 0.0
    for x in range(len(levels)):
        total += levels[x] * powers[x]
    return total
