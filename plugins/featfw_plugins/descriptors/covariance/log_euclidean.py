"""Region covariance in log-Euclidean form."""

import math

import numpy as np

from featfw import Array, Image
from featfw_plugins.descriptors.covariance.channels import CHANNELS
from featfw_plugins.descriptors.covariance.region import RIDGE, RegionCovariance

_UPPER = np.triu_indices(len(CHANNELS))


class LogCovariance(RegionCovariance):
    """Give μ, then the upper triangle of log(Σ + 1e-6·I), over `sigma`'s channels and grey."""

    value_range = (math.floor(math.log(RIDGE)), -math.floor(math.log(RIDGE)))

    def names(self) -> list[str]:
        pairs = (f"{CHANNELS[i]}_by_{CHANNELS[j]}" for i, j in zip(*_UPPER, strict=True))
        return [*(f"mean_{channel}" for channel in CHANNELS), *pairs]

    def describe(self, image: Image) -> Array:
        mean, values, vectors = self.statistics(image, len(CHANNELS))
        return np.concatenate([mean, ((vectors * np.log(values)) @ vectors.T)[_UPPER]])
