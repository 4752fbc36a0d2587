"""The central moments of a region, summed a run at a time."""

import numpy as np

from featfw import Array, kernel


@kernel()
def centroid(runs: Array) -> tuple[int, float, float]:
    """Return the number of pixels, and their mean x and y, measured from the first pixel.

    Measured so, they are rounded alike wherever the region lies.
    """
    area = twice_x = sum_y = 0
    for i in range(len(runs)):
        y, x, length = runs[i, 0] - runs[0, 0], runs[i, 1] - runs[0, 1], int(runs[i, 2])
        area += length
        twice_x += length * (2 * x + length - 1)
        sum_y += length * y
    return area, twice_x / (2 * area), sum_y / area


@kernel()
def central_moments(runs: Array, moments: Array) -> None:
    """Set `moments[p, q]` to the sum of x^p y^q about the centroid, for p + q up to 3."""
    _, centre_x, centre_y = centroid(runs)
    moments[:] = 0
    for i in range(len(runs)):
        length = np.float64(runs[i, 2])
        x, y = (
            runs[i, 1] - runs[0, 1] + (length - 1) / 2 - centre_x,
            runs[i, 0] - runs[0, 0] - centre_y,
        )
        spread = (length * length - 1) / 12  # The variance of a run's own x.
        powers = 1.0, x, x * x + spread, x * (x * x + 3 * spread)
        for p in range(4):
            term = length * powers[p]
            for q in range(4 - p):
                moments[p, q] += term
                term *= y
