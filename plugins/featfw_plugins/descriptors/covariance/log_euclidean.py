"""Region covariance in log-Euclidean form.

Covariances do not lie in a flat space, but their matrix logarithms do, so a classifier can treat
those as vectors. The logarithm has the same eigenvectors, and the logarithms of the eigenvalues.
"""

import math

import numpy as np

from featfw import Array, Image
from featfw_plugins.descriptors.covariance.channels import CHANNELS
from featfw_plugins.descriptors.covariance.region import RIDGE, RegionCovariance

_UPPER = np.triu_indices(len(CHANNELS))


class LogCovariance(RegionCovariance):
    """Give the mean of 20 channels, then the upper triangle of their covariance's logarithm.

    The channels are those of `sigma`, and the grey level.
    """

    value_range = (math.floor(math.log(RIDGE)), -math.floor(math.log(RIDGE)))

    def names(self) -> list[str]:
        pairs = (f"{CHANNELS[i]}_by_{CHANNELS[j]}" for i, j in zip(*_UPPER, strict=True))
        return [*(f"mean_{channel}" for channel in CHANNELS), *pairs]

    def describe(self, image: Image) -> Array:
        mean, values, vectors = self.statistics(image, len(CHANNELS))
        return np.concatenate([mean, ((vectors * np.log(values)) @ vectors.T)[_UPPER]])
