"""An SVM with the histogram-intersection kernel."""

from functools import partial

import numpy as np

from featfw import Array, TrainingSet, kernel, learned, ordered_map, param
from featfw_plugins.classifiers.svm.base import ROWS_HELP, Svm
from featfw_plugins.classifiers.svm.kernel_training import (
    scaled_cs,
    search_kernel,
    train,
    usual_solver,
)
from featfw_plugins.classifiers.svm.machines import kernel_scores

_STRIP = 256
_TILE = 16


class IntersectionSvm(Svm):
    """Like `svm-rbf`, with the kernel Σ min(a, b). It is meant for unscaled histograms."""

    rows: int = param(8000, ROWS_HELP, minimum=100)
    vectors: Array = learned("n_vectors", "n_features")
    labels: Array = learned("n_vectors")
    alphas: Array = learned("n_vectors", "n_classes")

    source = "Lazebnik, Schmid and Ponce 2006"

    def tune_and_fit(self, data: TrainingSet) -> Array:
        solver, sums = usual_solver(data), _among(data, data.tuning_rows)
        choice = search_kernel(data, solver, sums, [0.0], self.cs(scaled_cs(sums)))
        machines = train(data, solver, partial(_among, data), choice.c, self.rows)
        self.record(choice.c, machines.converged)
        self.labels, self.alphas, self.bias = machines.labels, machines.alphas, machines.bias
        self.vectors = data.block.take(machines.support)
        return choice.scores

    def scores(self, features: Array) -> Array:
        if features.shape[1:] != self.vectors.shape[1:]:
            raise ValueError(f"expected {self.vectors.shape[1]} features, not {features.shape[1]}")
        sums = intersections(np.ascontiguousarray(features, np.float32), self.vectors)
        return kernel_scores(sums, self.labels, self.alphas, self.bias)


def _among(data: TrainingSet, rows: Array) -> Array:
    points = data.block.take(rows)
    sums = np.empty((len(rows), len(rows)), np.float32)

    def fill(start: int) -> None:
        strip = intersections(points[start : start + _STRIP], points[start:])
        sums[start:, start : start + _STRIP] = strip.T
        sums[start : start + _STRIP, start:] = strip

    list(ordered_map(fill, range(0, len(rows), _STRIP), data.jobs))
    return sums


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
