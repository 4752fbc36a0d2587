"""One distance from those of several descriptors.

Each is divided by how much it varies among the library's photos, which puts them on a common scale.
The result is their weighted mean. The distance of a lone descriptor keeps its own units.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featfw.features.describer import Describer
from featfw.interfaces.kinds import Fusion
from featfw.support.arrays import Array, pieces
from featfw.support.threads import ordered_map

_PAIRED_ROWS = 256
_STRIP_ROWS = 50


class Measure:
    """Each descriptor's distance, fitted to a sample of a library's stored values."""

    def __init__(self, searched_by: SearchDescriptors, sample: Sequence[Array]) -> None:
        descriptors, weights = searched_by.describer.descriptors, searched_by.weights
        self._descriptors, self._distances = descriptors, []
        for descriptor, stored in zip(descriptors, sample, strict=True):
            with descriptor.blamed("to fit its distance"):
                self._distances.append(descriptor.search_distance.fitted(stored))
        self._factors = [1.0]
        if len(descriptors) > 1:
            step = -(-len(sample[0]) // _PAIRED_ROWS)
            points = self.points([stored[::step] for stored in sample])
            spreads = map(_spread, self._each_distance(points, points))
            self._factors = [w / sum(weights) / s for w, s in zip(weights, spreads, strict=True)]

    def points(self, stored: Sequence[Array]) -> list[Array]:
        """Return, for each descriptor, the points of some photos."""
        points = []
        for descriptor, distance, rows in zip(
            self._descriptors, self._distances, stored, strict=True
        ):
            with descriptor.blamed("to prepare its values for a search"):
                points.append(np.ascontiguousarray(distance.points(rows)))
        return points

    def between(self, queries: Sequence[Array], points: Sequence[Array]) -> Array:
        """Return the distance from each query, in a row, to each point."""
        each = zip(self._factors, self._each_distance(queries, points), strict=True)
        return np.asarray(sum(factor * distances for factor, distances in each))

    def among(self, points: Sequence[Array], threads: int = 1) -> Array:
        """Return the distances between all these points. Only the upper triangle is computed."""

        def compare(strip: slice) -> Array:
            later = [matrix[strip.start :] for matrix in points]
            found = self.between([matrix[strip] for matrix in points], later)
            return np.pad(found, [(0, 0), (strip.start, 0)])

        strips = pieces(len(points[0]), _STRIP_ROWS)
        upper = np.triu(np.vstack(list(ordered_map(compare, strips, min(threads, len(strips))))))
        return np.asarray(upper + upper.T)

    def _each_distance(self, queries: Sequence[Array], points: Sequence[Array]) -> list[Array]:
        found = []
        parts = zip(self._descriptors, self._distances, queries, points, strict=True)
        for descriptor, distance, *rows in parts:
            with descriptor.blamed("to measure distances"):
                found.append(np.asarray(distance.between(*rows), np.float32))
            if found[-1].shape != tuple(map(len, rows)) or not np.isfinite(found[-1]).all():
                raise descriptor.fault("did not give one finite distance for each pair of photos.")
        return found


def _spread(distances: Array) -> float:
    """Return the standard deviation of the distances between different photos.

    A few pairs say little about that, so one more counts as being half of their mean away.
    """
    pairs = distances[np.triu_indices(len(distances), 1)].astype(float)
    if not pairs.any():
        return 1
    return float(np.sqrt(pairs.var() + (pairs.mean() / 2) ** 2 / len(pairs)))


class SearchDescriptors(NamedTuple):
    """The describer of a search, and how much each of its descriptors counts."""

    describer: Describer
    weights: Sequence[float]

    @classmethod
    def of(cls, describer: Describer, fusion: Fusion) -> SearchDescriptors:
        """Weigh the descriptors as the fusion does, and leave out those that do not count."""
        descriptors = describer.descriptors
        with fusion.blamed("to weigh the descriptors"):
            weighed = zip(descriptors, fusion.search_weights(len(descriptors)), strict=True)
        used, weights = zip(*((d, weight) for d, weight in weighed if weight), strict=True)
        return cls(replace(describer, descriptors=used, for_search=True), weights)
