"""MPEG-7 region shape: the angular radial transform of a mask.

1. Lay a disc around the mask's centroid that just reaches its furthest pixel.
2. The basis is cos(π·n·ρ) · exp(−i·m·θ), for 12 angular orders m and 3 radial ones n. It is
   tabulated on a grid on which the disc's radius is 50, and read between its points bilinearly.
3. Take the magnitude of each basis function's mean over the mask, and code it in 4 bits.

Step 2 is linear, so the pixels are spread onto the grid once, and each grid point that got a share
adds its values. All the pixels of a run that fall in one cell of the grid are spread together.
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

_RADIUS = 50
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
        *(law.within(2) for law in (laws.TURNS, laws.SCALING)),
    )

    def names(self) -> list[str]:
        return [f"m{m}_n{n}" for m, n in np.ndindex(ANGULAR, RADIAL)][1:]

    def measure(self, regions: Regions) -> Array:
        means = _transform(regions.runs, regions.starts, _basis()).view(complex)
        return np.searchsorted(_THRESHOLDS, abs(means[:, 1:]))

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        beside, axes = figure.subplots(1, 2)
        draw_silhouette(beside, image)
        axes.imshow(np.r_[np.nan, values].reshape(ANGULAR, RADIAL), "Blues", vmin=0, vmax=15)
        axes.set(xlabel="Radial order", ylabel="Angular order", xticks=range(RADIAL))


@cache
def _basis() -> Array:
    """Return for each grid point the real and the imaginary part of each function, in turn."""
    y, x = np.indices((_SIDE, _SIDE)).reshape(2, -1, 1, 1) - _RADIUS
    rho, m, n = np.hypot(x, y) / _RADIUS, np.arange(ANGULAR)[:, None], np.arange(RADIAL)
    functions = (rho < 1) * np.cos(np.pi * n * rho) * np.exp(-1j * m * np.arctan2(y, x))
    return np.asarray(functions.reshape(_SIDE**2, -1).view(float))


@kernel(fastmath=True)
def _transform(all_runs: Array, starts: Array, basis: Array) -> Array:
    means, shares = np.zeros((len(starts) - 1, basis.shape[1])), np.zeros(_SIDE**2)
    for index in range(len(means)):
        out, area = means[index], _spread(all_runs[starts[index] : starts[index + 1]], shares)
        for point in range(len(shares)):
            if shares[point]:
                values, share, shares[point] = basis[point], shares[point] / area, 0
                for i in range(len(out)):
                    out[i] += share * values[i]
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
    for run in runs:
        y = _RADIUS + scale * (run[0] - runs[0, 0] - centre_y)
        first, done = _RADIUS + scale * (run[1] - runs[0, 1] - centre_x), 0
        upper, lower, down = shares[int(y) * _SIDE :], shares[(int(y) + 1) * _SIDE :], y - int(y)
        while done < run[2]:
            x = first + scale * done
            cell = int(x)
            count = min(run[2] - done, int((cell + 1 - x) / scale) + 1)
            right = count * (x - cell + scale * (count - 1) / 2)
            upper[cell] += (count - right) * (1 - down)
            upper[cell + 1] += right * (1 - down)
            lower[cell] += (count - right) * down
            lower[cell + 1] += right * down
            done += count
    return area
