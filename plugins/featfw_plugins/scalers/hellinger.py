"""Square roots of shares."""

import numpy as np

from featfw import Array, Scaler


class Hellinger(Scaler):
    """Turn each row into shares of its total and take their square roots, keeping any sign.

    The distance between two histograms is then their Hellinger distance, times √2.
    """

    def transform(self, features: Array) -> Array:
        sizes = np.abs(features)
        totals = sizes.sum(axis=1, keepdims=True)
        return np.asarray(np.copysign(np.sqrt(sizes / np.where(totals > 0, totals, 1)), features))
