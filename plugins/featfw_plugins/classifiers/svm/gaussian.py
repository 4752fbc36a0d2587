"""The Gaussian kernel and its grid, which three of the SVMs share."""

from collections.abc import Sequence

import numpy as np

from featfw import Array
from featfw_plugins.classifiers.svm.search import FULL_GAMMAS

_LEAST_EXPONENT = -50  # Smaller kernel values would be denormal in products, which is slow.


def gaussian(squared_distances: Array, gamma: float) -> Array:
    """Return exp(−γ·d²)."""
    exponents = squared_distances * np.float32(-gamma)
    return np.asarray(np.exp(np.maximum(exponents, _LEAST_EXPONENT, out=exponents), out=exponents))


def gamma_grid(grid: str, mean_squared_distance: float, multiples: Sequence[float]) -> list[float]:
    """Return the values of γ to try; the scaled grid has `multiples` of 1 / the distance."""
    if grid == "full":
        return list(FULL_GAMMAS.tolist())
    # Three digits, so that the γ that results print is exactly the one that was used.
    return [float(f"{k / (mean_squared_distance or 1):.3g}") for k in multiples]
