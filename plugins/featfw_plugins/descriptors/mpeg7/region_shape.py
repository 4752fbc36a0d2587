"""MPEG-7 region shape: the angular radial transform of a mask.

1. Lay a disc around the mask's centroid that just reaches its furthest pixel.
2. The basis is cos(π·n·ρ) · exp(−i·m·θ), for 12 angular orders m and 3 radial ones n. It is
   tabulated on a grid on which the disc's radius is 50, and read between its points bilinearly.
3. Take the magnitude of each basis function's mean over the mask, and code it in 4 bits.

Step 2 is linear, so the pixels are spread onto the grid once, and each grid point that got a share
adds its values. The lower half of the grid has the conjugates of the upper half's values, so the
two are added at once. The pixels of a run that fall in one cell of the grid are spread together.
"""

from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Image, Regions, kernel
from featfw.distances import Manhattan
from featfw_plugins.descriptors.mpeg7.standard import STANDARD, table
from featfw_plugins.descriptors.objects import laws
from featfw_plugins.descriptors.objects.base import RunsDescriptor, draw_silhouette
from featfw_plugins.descriptors.objects.moments import centroid

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ANGULAR, RADIAL = 12, 3

_FUNCTIONS, _RADIUS = ANGULAR * RADIAL, 50
# A point on the rim is spread over its own cell and the next, so the grid has one more line.
_SIDE = 2 * _RADIUS + 2
_THRESHOLDS, _LEVELS = table("region_shape", "thresholds"), table("region_shape", "levels")


class RegionShapeDistance(Manhattan):
    """The standard's: L1 between the magnitudes that the codes stand for."""

    def points(self, stored: Array) -> Array:
        return super().points(_LEVELS[stored.astype(int)])


class RegionShape(RunsDescriptor):
    """Give 35 coded magnitudes of the angular radial transform, by angular, then radial order."""

    source = STANDARD
    value_range = (0, 15)
    search_distance = RegionShapeDistance()
    invariants = (
        laws.SHIFTS,
        *(law.within(1) for law in (laws.FLIPS, laws.QUARTER_TURNS)),
        *(law.within(3) for law in (laws.TURNS, laws.SCALING)),
    )

    def names(self) -> list[str]:
        return [f"m{m}_n{n}" for m, n in np.ndindex(ANGULAR, RADIAL)][1:]

    def measure(self, regions: Regions) -> Array:
        means = _transform(regions.runs, regions.starts, _basis())
        return _THRESHOLDS.searchsorted(np.hypot(means[:, 0, 1:], means[:, 1, 1:]))

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        beside, axes = figure.subplots(1, 2)
        draw_silhouette(beside, image)
        axes.imshow(np.r_[np.nan, values].reshape(ANGULAR, RADIAL), "Blues", vmin=0, vmax=15)
        axes.set(xlabel="Radial order", ylabel="Angular order", xticks=range(RADIAL))


@cache
def _basis() -> Array:
    """Return for each grid point from the middle row on the real and the imaginary parts."""
    y, x = np.indices((_RADIUS, _SIDE)).reshape(2, -1, 1, 1)
    x = x - _RADIUS
    rho, m, n = np.hypot(x, y) / _RADIUS, np.arange(ANGULAR)[:, None], np.arange(RADIAL)
    functions = (rho < 1) * np.cos(np.pi * n * rho) * np.exp(-1j * m * np.arctan2(y, x))
    parts = np.stack([functions.real, functions.imag], axis=1)
    return parts.reshape(_RADIUS, _SIDE, 2, -1).astype(np.float32)


@kernel(fastmath=True)
def _transform(all_runs: Array, starts: Array, basis: Array) -> Array:
    means, shares = np.zeros((len(starts) - 1, 2, _FUNCTIONS)), np.zeros((_SIDE, _SIDE))
    for index in range(len(means)):
        area, out = _spread(all_runs[starts[index] : starts[index + 1]], shares), means[index]
        for y in range(_RADIUS):
            for x in range(_SIDE):
                one, other = shares[_RADIUS + y, x], shares[_RADIUS - y, x] if y else 0.0
                if one or other:
                    for i in range(_FUNCTIONS):
                        out[0, i] += (one + other) * basis[y, x, 0, i]
                        out[1, i] += (one - other) * basis[y, x, 1, i]
        out /= area
        shares[:] = 0
    return means


@kernel(stage=True)
def _spread(runs: Array, shares: Array) -> int:
    """Add the pixels to the grid, and return their number."""
    area, centre_x, centre_y = centroid(runs)
    furthest = 0.0
    for run in runs:
        y, x = run[0] - runs[0, 0] - centre_y, run[1] - runs[0, 1] - centre_x
        furthest = max(furthest, y * y + max(x * x, (x + run[2] - 1) ** 2))
    scale = _RADIUS / np.sqrt(furthest) if furthest else 1.0
    pixels_a_cell = 1 / scale
    for run in runs:
        y = _RADIUS + scale * (run[0] - runs[0, 0] - centre_y)
        first, length = _RADIUS + scale * (run[1] - runs[0, 1] - centre_x), run[2]
        upper, lower, down = shares[int(y)], shares[int(y) + 1], y - int(y)
        done, last, carried = 0.0, int(first + scale * (length - 1)), 0.0
        for cell in range(int(first), last + 1):
            end = length if cell == last else np.ceil((cell + 1 - first) * pixels_a_cell)
            count = end - done
            right = count * (first + scale * (done + end - 1) / 2 - cell)
            upper[cell] += (carried + count - right) * (1 - down)
            lower[cell] += (carried + count - right) * down
            done, carried = end, right
        upper[last + 1] += carried * (1 - down)
        lower[last + 1] += carried * down
    return area
