"""Sigma points: a mean and covariance, written as 39 points in ordinary space."""

import math

import numpy as np

from featfw import Array, Image
from featfw_plugins.descriptors.covariance.channels import CHANNELS
from featfw_plugins.descriptors.covariance.region import RegionCovariance

_CHANNELS = CHANNELS[:-1]  # The paper has no intensity channel.
_SPREAD = math.sqrt(2)


class SigmaPoints(RegionCovariance):
    """With L the Cholesky factor of Σ + 1e-6·I, give μ, each μ + √2·L[:, i], each μ − √2·L[:, i].

    The paper's own settings are `region=foreground:color=paper`; the defaults classify better.
    """

    value_range = (-2, 3)

    def names(self) -> list[str]:
        points = ["mean", *(f"{sign}{i}" for sign in ("plus", "minus") for i in range(19))]
        return [f"{point}_{channel}" for point in points for channel in _CHANNELS]

    def describe(self, image: Image) -> Array:
        mean, values, vectors = self.statistics(image, len(_CHANNELS))
        offsets = _SPREAD * np.linalg.cholesky((vectors * values) @ vectors.T).T
        return np.concatenate([mean[None], mean + offsets, mean - offsets]).ravel()
