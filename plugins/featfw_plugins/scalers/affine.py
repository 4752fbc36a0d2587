"""The base of scalers that shift and stretch each feature on its own."""

from abc import abstractmethod

import numpy as np

from featfw import Array, Scaler, learned


class AffineScaler(Scaler):
    """Computes (feature − origin) / unit. A feature that is constant in training becomes 0."""

    origin: Array = learned("n_features")
    factor: Array = learned("n_features")

    @abstractmethod
    def origin_and_unit(self, features: Array) -> tuple[Array, Array]:
        """Return the value that becomes 0, and the distance that becomes 1, for each feature."""

    def fit(self, features: Array) -> None:
        origin, unit = self.origin_and_unit(features)
        # A spread within float32's rounding is noise, which stretching would pass off as signal.
        varies = np.ptp(features, axis=0) > np.maximum(2.5e-7 * abs(origin), 1e-30)
        self.origin = origin.astype(np.float32)
        self.factor = np.divide(1, unit, out=np.zeros(len(unit)), where=varies).astype(np.float32)

    def transform(self, features: Array) -> Array:
        scaled = features - self.origin
        scaled *= self.factor
        return np.asarray(scaled)
