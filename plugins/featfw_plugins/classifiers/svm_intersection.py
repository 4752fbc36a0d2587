"""An SVM with the histogram-intersection kernel."""

import numpy as np

from featfw import Array, TrainingSet, kernel, ordered_map
from featfw_plugins.maths.kernel_svm import SupportVectorSvm

_STRIP = 256
_TILE = 16


class IntersectionSvm(SupportVectorSvm):
    """LIBSVM, one-vs-one, with the kernel Σ min(a, b). It is meant for unscaled histograms."""

    source = "Lazebnik, Schmid and Ponce 2006"

    def pairwise(self, data: TrainingSet, rows: Array) -> Array:
        points = data.block.take(rows)
        sums = np.empty((len(rows), len(rows)), np.float32)

        def fill(start: int) -> None:
            strip = intersections(points[start : start + _STRIP], points[start:])
            sums[start:, start : start + _STRIP] = strip.T
            sums[start : start + _STRIP, start:] = strip

        list(ordered_map(fill, range(0, len(rows), _STRIP), data.jobs))
        return sums

    def kernel_to_vectors(self, features: Array) -> Array:
        if features.shape[1:] != self.vectors.shape[1:]:
            raise ValueError(f"expected {self.vectors.shape[1]} features, not {features.shape[1]}")
        return intersections(np.ascontiguousarray(features), self.vectors)


@kernel(fastmath=True)
def intersections(left: Array, right: Array) -> Array:
    """Return Σ min(a, b) for each pair of rows, a few rows of `left` at a time to stay in cache."""
    sums = np.empty((len(left), len(right)), np.float32)
    for start in range(0, len(left), _TILE):
        for j in range(len(right)):
            b = right[j]
            for i in range(start, min(start + _TILE, len(left))):
                a, total = left[i], np.float32(0)
                for k in range(len(b)):
                    total += min(a[k], b[k])
                sums[i, j] = total
    return sums
