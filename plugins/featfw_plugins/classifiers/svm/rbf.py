"""An SVM with the Gaussian kernel."""

import numpy as np

from featfw import Array, TrainingSet, learned, param, squared_distances
from featfw_plugins.classifiers.svm.base import ROWS_HELP, Svm
from featfw_plugins.classifiers.svm.gaussian import gamma_grid, gaussian
from featfw_plugins.classifiers.svm.one_vs_one import kernel_scores
from featfw_plugins.classifiers.svm.search import Choice

_GAMMA_MULTIPLES = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4)
_CS = 4.0 ** np.arange(-1, 4) * 2


class RbfSvm(Svm):
    """LIBSVM, one-vs-one, with C and γ chosen by cross-validated balanced accuracy."""

    rows: int = param(8000, ROWS_HELP, minimum=100)
    gamma: float | None = param(None, "The kernel's γ; auto searches", minimum=1e-12, maximum=1e12)
    best_gamma: Array = learned()
    centre: Array = learned("n_features")
    vectors: Array = learned("n_vectors", "n_features")
    norms: Array = learned("n_vectors")
    labels: Array = learned("n_vectors")
    alphas: Array = learned("n_vectors", "n_classes")
    bias: Array = learned("n_classes", "n_classes")

    source = "Chang and Lin 2011 (LIBSVM)"

    def search(self, data: TrainingSet) -> Choice:
        from featfw_plugins.classifiers.svm import libsvm

        distances = data.block.squared_distances(data.tuning_rows, data.jobs)
        mean = float(distances.mean(dtype=float))
        gammas = [self.gamma] if self.gamma else gamma_grid(self.grid, mean, _GAMMA_MULTIPLES)
        return libsvm.search_kernel(data, distances, gammas, self.cs(_CS), gaussian)

    def train(self, data: TrainingSet, choice: Choice) -> bool:
        from featfw_plugins.classifiers.svm import libsvm

        def kernel_among(rows: Array) -> Array:
            return gaussian(data.block.squared_distances(rows, data.jobs), choice.gamma)

        machines = libsvm.train(data, kernel_among, choice.c, self.rows)
        self.labels, self.alphas, self.bias = machines.labels, machines.alphas, machines.bias
        self.best_gamma, self.vectors = np.array(choice.gamma), data.block.take(machines.support)
        self.centre = self.vectors.mean(axis=0)
        self.vectors -= self.centre
        self.norms = np.einsum("ij,ij->i", self.vectors, self.vectors)
        return machines.converged

    def scores(self, features: Array) -> Array:
        offsets = np.asarray(features, np.float32) - self.centre
        distances = squared_distances(offsets, self.vectors, self.norms)
        kernel = gaussian(distances, float(self.best_gamma))
        return kernel_scores(kernel, self.labels, self.alphas, self.bias)

    def chosen(self) -> dict[str, float]:
        return super().chosen() | {"gamma": float(self.best_gamma)}
