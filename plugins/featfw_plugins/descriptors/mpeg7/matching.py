"""The measures that MPEG-7 recommends for colour layouts, edge histograms and textures.

Manjunath, Ohm, Vasudevan and Yamada (2001) give them, and the plain ones of the other two.
"""

import numpy as np

from featfw import Array
from featfw.distances import Distance, Euclidean, Manhattan
from featfw_plugins.descriptors.mpeg7.standard import table

# These weigh the first three coefficients of Y, Cb and Cr. The others weigh 1.
_LOW_FREQUENCY_WEIGHTS = (2, 2, 2), (2, 1, 1), (4, 2, 2)
_WHOLE_IMAGE_WEIGHT = 5
# These weigh a texture's mean and deviation, and then its five scales' energies and deviations.
_TEXTURE_WEIGHTS = np.r_[0.28, 0.22, np.repeat([0.42, 1, 1, 0.08, 1, 0.32, 1, 1, 1, 1], 6)]


class LayoutDistance(Distance):
    """The weighted Euclidean distance within each of Y, Cb and Cr, added up."""

    def __init__(self, *lengths: int) -> None:
        channels = zip(_LOW_FREQUENCY_WEIGHTS, lengths, strict=True)
        weights = np.concatenate([np.r_[low, np.ones(length)][:length] for low, length in channels])
        self._factors, self._starts = np.sqrt(weights, dtype=np.float32), np.cumsum(lengths[:-1])

    def points(self, stored: Array) -> Array:
        return np.asarray(stored * self._factors)

    def between(self, queries: Array, points: Array) -> Array:
        channels = (np.hsplit(rows, self._starts) for rows in (queries, points))
        return np.asarray(sum(map(Euclidean().between, *channels, strict=True)))


def edge_shares(codes: Array) -> Array:
    """Return the photos × 4 × 4 × 5 shares of edges that rows of codes stand for."""
    levels = table("ehd", "levels")
    kinds = np.arange(len(levels))
    return np.asarray(levels[kinds, codes.astype(int).reshape(-1, 4, 4, len(kinds))])


class EdgeDistance(Manhattan):
    """L1 between the decoded shares of edges: in each sub-image, in 13 groups of four, and in all.

    The groups are the rows, the columns, the quarters and the centre.
    """

    def points(self, stored: Array) -> Array:
        shares = edge_shares(stored)
        corners = (0, 0), (0, 2), (2, 0), (2, 2), (1, 1)
        parts = (
            shares,
            shares.mean(axis=1),
            shares.mean(axis=2),
            *(shares[:, y : y + 2, x : x + 2].mean(axis=(1, 2)) for y, x in corners),
            _WHOLE_IMAGE_WEIGHT * shares.mean(axis=(1, 2)),
        )
        return np.hstack([part.reshape(len(stored), -1) for part in parts], dtype=np.float32)


class TextureDistance(Distance):
    """A weighted L1 between decoded values, each divided by its mean in the library.

    `lows` and `highs` are the values that the codes 0 and 255 stand for.
    """

    def __init__(self, lows: Array, highs: Array, sizes: Array | float = 1.0) -> None:
        self._lows, self._highs, self._factors = lows, highs, _TEXTURE_WEIGHTS / sizes

    def fitted(self, sample: Array) -> Distance:
        # A library of black pictures has a mean brightness of 0.
        sizes = np.maximum(self._decoded(sample).mean(axis=0), 1)
        return TextureDistance(self._lows, self._highs, sizes)

    def points(self, stored: Array) -> Array:
        return np.asarray(self._decoded(stored) * self._factors, np.float32)

    def between(self, queries: Array, points: Array) -> Array:
        return Manhattan().between(queries, points)

    def _decoded(self, codes: Array) -> Array:
        return np.asarray(self._lows + codes * ((self._highs - self._lows) / 255))
