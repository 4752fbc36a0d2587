"""The range 0 to 1."""

import numpy as np

from featfw import Array
from featfw_plugins.scalers.affine import AffineScaler


class MinMax(AffineScaler):
    """Make each feature run from 0 to 1 on the training images. Other images may fall outside."""

    def origin_and_unit(self, features: Array) -> tuple[Array, Array]:
        return features.min(axis=0), np.ptp(features, axis=0)
