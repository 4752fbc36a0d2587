"""A linear SVM."""

import numpy as np

from featfw import Array, TrainingSet, learned, param
from featfw_plugins.classifiers.svm.base import ROWS_HELP, Svm
from featfw_plugins.classifiers.svm.one_vs_one import worst_margins
from featfw_plugins.classifiers.svm.search import Choice


class LinearSvm(Svm):
    """LIBSVM, one-vs-one. A model keeps one weight vector for each pair of classes, and no rows."""

    rows: int = param(8000, ROWS_HELP, minimum=100)
    centre: Array = learned("n_features")
    weights: Array = learned("n_pairs", "n_features")
    bias: Array = learned("n_classes", "n_classes")

    source = "Chang and Lin 2011 (LIBSVM)"

    @property
    def n_pairs(self) -> int:
        """The number of pairs of classes."""
        return len(self.bias) * (len(self.bias) - 1) // 2

    def search(self, data: TrainingSet) -> Choice:
        from featfw_plugins.classifiers.svm import libsvm

        kernel = _products(data, data.tuning_rows, _centre(data))
        return libsvm.search_kernel(data, kernel, [0.0], self.cs(libsvm.scaled_cs(kernel)))

    def train(self, data: TrainingSet, choice: Choice) -> bool:
        from featfw_plugins.classifiers.svm import libsvm

        centre = _centre(data)
        machines = libsvm.train(data, lambda r: _products(data, r, centre), choice.c, self.rows)
        sums = []
        for label in range(data.n_classes):
            own = machines.labels == label
            sums.append(machines.alphas[own].T @ (data.block.take(machines.support[own]) - centre))
        pairs = zip(*np.triu_indices(data.n_classes, 1), strict=True)
        self.weights = np.array([sums[i][j] - sums[j][i] for i, j in pairs])
        self.centre, self.bias = centre, machines.bias
        return machines.converged

    def scores(self, features: Array) -> Array:
        margins = np.zeros((len(features), *self.bias.shape))
        first, second = np.triu_indices(len(self.bias), 1)
        margins[:, first, second] = (features - self.centre) @ self.weights.T
        return worst_margins(margins - margins.transpose(0, 2, 1) + self.bias)


def _centre(data: TrainingSet) -> Array:
    return np.asarray(data.block.take(data.tuning_rows).mean(axis=0))


def _products(data: TrainingSet, rows: Array, centre: Array) -> Array:
    """Return the dot products about `centre`, from the distances that pipelines share."""
    offsets = data.block.take(rows) - centre
    halves = 0.5 * np.einsum("ij,ij->i", offsets, offsets)
    products = data.block.squared_distances(rows, data.jobs) * np.float32(-0.5)
    products += halves
    products += halves[:, None]
    return products
