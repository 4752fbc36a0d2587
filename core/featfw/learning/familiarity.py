"""How a photo compares with those that a model learned from.

A classifier only says which class is the likeliest, however poorly all fit. So ridge regression
gives each class a direction from the mean training photo, and one more to generated pictures that
are no photographs. Three things then make a photo strange:

1. It points along no class's direction. This finds scenes of other kinds.
2. It lies far along the direction of what is no photograph.
3. It is far from the mean, in any direction.

Each is measured in standard deviations of the held-out training photos that point to the same
class, since some classes are tighter than others. The last two count only beyond a threshold, so
that they do not blur the first. A photo's familiarity is the share of the held-out photos that are
stranger than it: a conformal p-value (Vovk, Gammerman and Shafer 2005).
"""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from featfw.support.arrays import Array
from featfw.support.balance import class_weights

UNFAMILIAR = 0.05
"""A photo under this is unfamiliar. That share of the photos of the trained classes are."""

_RIDGE, _BIAS = 0.1, 100.0  # Both are multiples of the mean squared distance from the mean.
_THRESHOLDS, _GAIN = np.array([2.5, 3]), 4
# A class's typical figures are drawn towards those of all classes, as if by this many more photos.
_PRIOR_PHOTOS = 10
# Values are clipped. The scalers have seen the held-out photos, so they blow up the rare values of
# new photos more than those of these.
_MOST_DEVIATIONS = 3
_MOST_QUANTILES = 200
_TINY = 1e-6


@dataclass(frozen=True)
class Familiarity:
    """Sums over the training photos, and nothing of any single one.

    Attributes:
        centre, unit: The mean vector, and the typical distance from it.
        limits: How far each value may lie from the centre, in that unit.
        directions: A column for each class, and then that of what is no photograph.
        means, spreads: For each class, what is typical of the three figures.
        quantiles, shares: Rising strangenesses, and the share of photos that are stranger.
    """

    centre: Array
    unit: Array
    limits: Array
    directions: Array
    means: Array
    spreads: Array
    quantiles: Array
    shares: Array

    @classmethod
    def fit(cls, vectors: Array, labels: Array, folds: Array) -> Familiarity:
        """Learn from photos' vectors, which it overwrites. Rows beyond the labels are no photos."""
        photos, n_classes = len(labels), int(labels.max()) + 1
        centre = vectors[:photos].mean(axis=0, dtype=float).astype(np.float32)
        vectors -= centre
        unit = np.sqrt(np.einsum("ij,ij->i", vectors, vectors)[:photos].mean()) or np.float32(1)
        vectors /= unit
        variances = np.einsum("ij,ij->j", vectors[:photos], vectors[:photos]) / photos
        limits = (_MOST_DEVIATIONS * np.sqrt(variances)).astype(np.float16)
        np.clip(vectors, -limits.astype(np.float32), limits.astype(np.float32), out=vectors)
        regression = _Regression(vectors, labels)

        nearest, figures = np.empty(photos, int), np.empty((photos, 3))
        for fold in np.unique(folds):
            held_out = folds == fold
            nearest[held_out], figures[held_out] = _figures(*regression.held_out(held_out))
        means, spreads = _typical(nearest, figures, n_classes)
        strangeness = _strangeness((figures - means[nearest]) / spreads[nearest])

        count = min(photos, _MOST_QUANTILES)
        # Of n photos, the k-th strangest has k / (n + 1) of all future photos beyond it.
        shares = np.linspace(photos, 1, count) / (photos + 1)
        quantiles = np.quantile(strangeness, np.linspace(0, 1, count)) + _TINY * np.arange(count)
        directions = regression.directions().astype(np.float16)
        return cls(centre, np.array(unit), limits, directions, means, spreads, quantiles, shares)

    @property
    def arrays(self) -> dict[str, Array]:
        """All that it has learned, by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def check_shapes(self, n_features: int, n_classes: int) -> None:
        """Raise `ValueError` unless it suits a model of this size."""
        figures, count = (n_classes, 3), (len(self.shares),)
        vector, directions = (n_features,), (n_features, n_classes + 1)
        shapes = vector, (), vector, directions, figures, figures, count, count
        for (name, array), shape in zip(self.arrays.items(), shapes, strict=True):
            if array.shape != shape or not np.isfinite(array).all():
                raise ValueError(f"its familiarity's {name} is not finite, or not of shape {shape}")

    def of(self, vectors: Array) -> Array:
        """Return the familiarity of each vector, from 0 to 1, to four decimals."""
        limits, directions = self._in_float32
        offsets = vectors - self.centre
        offsets /= self.unit
        np.minimum(np.maximum(offsets, -limits, out=offsets), limits, out=offsets)
        squares = np.einsum("ij,ij->i", offsets, offsets, dtype=float)
        nearest, figures = _figures(offsets @ directions, squares)
        strangeness = _strangeness((figures - self.means[nearest]) / self.spreads[nearest])
        # Beyond the strangest training photo it falls off, so that a few photos can rule out more.
        fading = np.exp(np.minimum(self.quantiles[-1] - strangeness, 0))
        return np.asarray(np.round(np.interp(strangeness, self.quantiles, self.shares) * fading, 4))

    @cached_property
    def _in_float32(self) -> tuple[Array, Array]:
        """The limits and the directions are kept in float16, which is slow to compute with."""
        return self.limits.astype(np.float32), self.directions.astype(np.float32)


class _Regression:
    """Ridge regression on dot products, in which every class counts the same."""

    def __init__(self, vectors: Array, labels: Array) -> None:
        kinds = np.r_[labels, np.full(len(vectors) - len(labels), labels.max() + 1)]
        self._vectors, self._products = vectors, vectors @ vectors.T
        self._targets = np.eye(labels.max() + 2)[kinds]
        self._penalties = _RIDGE / class_weights(kinds)

    def directions(self) -> Array:
        """Return the weights that all the rows give."""
        mixes = self._solve(np.arange(len(self._vectors)))
        return np.asarray(self._vectors.T @ mixes.astype(np.float32))

    def held_out(self, is_held_out: Array) -> tuple[Array, Array]:
        """Return some photos' scores and squared distances, as seen from the mean of the others."""
        held_out, others = np.flatnonzero(is_held_out), np.flatnonzero(~is_held_out)
        rows = np.r_[others, len(is_held_out) : len(self._vectors)]
        with_mean = self._products[others].mean(axis=0, dtype=float)
        scores = (self._products[np.ix_(held_out, rows)] - with_mean[rows]) @ self._solve(rows)
        lengths = self._products.diagonal()[held_out]
        return scores, lengths - 2 * with_mean[held_out] + with_mean[others].mean()

    def _solve(self, rows: Array) -> Array:
        system = self._products[np.ix_(rows, rows)].astype(float)
        system += _BIAS
        # A row that is far out has large rounding errors, which its penalty has to outweigh.
        system[np.diag_indices(len(rows))] += self._penalties[rows] + 1e-4 * system.diagonal()
        return np.asarray(np.linalg.solve(system, self._targets[rows]))


def _figures(scores: Array, squared_distances: Array) -> tuple[Array, Array]:
    """Return the class that each photo points to, and the three figures. Larger is stranger."""
    distances, classes = np.sqrt(np.maximum(squared_distances, _TINY)), scores[:, :-1]
    figures = -classes.max(axis=1) / distances, scores[:, -1], np.log(distances)
    return classes.argmax(axis=1), np.column_stack(figures)


def _typical(nearest: Array, figures: Array, n_classes: int) -> tuple[Array, Array]:
    """Return the mean and the standard deviation of the figures in each class."""
    members = np.equal.outer(np.arange(n_classes), nearest)

    def class_means(values: Array) -> Array:
        sums = members @ values + _PRIOR_PHOTOS * values.mean(axis=0)
        return np.asarray(sums / (members.sum(axis=1, keepdims=True) + _PRIOR_PHOTOS))

    means = class_means(figures)
    return means, np.sqrt(class_means((figures - means[nearest]) ** 2)) + 1e-3


def _strangeness(deviations: Array) -> Array:
    excess = np.maximum(deviations[:, 1:] - _THRESHOLDS, 0)
    return np.asarray(deviations[:, 0] + _GAIN * excess.sum(axis=1))
