"""Zero mean and unit variance."""

from featfw import Array
from featfw_plugins.scalers.affine import AffineScaler


class ZScore(AffineScaler):
    """Give each feature a mean of 0 and a standard deviation of 1 on the training images."""

    def origin_and_unit(self, features: Array) -> tuple[Array, Array]:
        return features.mean(axis=0, dtype=float), features.std(axis=0, dtype=float)
