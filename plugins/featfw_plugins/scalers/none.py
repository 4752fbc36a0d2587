"""No scaling."""

from featfw import Array, Scaler


class Unscaled(Scaler):
    """Leave the features as they are."""

    def transform(self, features: Array) -> Array:
        return features
