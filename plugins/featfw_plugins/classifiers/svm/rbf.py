"""An SVM with the Gaussian kernel."""

import numpy as np

from featfw import Array, TrainingSet, learned, param, squared_distances
from featfw_plugins.classifiers.svm.base import GAMMA_HELP, ROWS_HELP, Svm
from featfw_plugins.classifiers.svm.gaussian import gamma_grid, gaussian
from featfw_plugins.classifiers.svm.kernel_training import search_kernel, train, usual_solver
from featfw_plugins.classifiers.svm.machines import kernel_scores
from featfw_plugins.classifiers.svm.search import EVERY_GAMMA

_GAMMA_MULTIPLES = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4)
# The search starts with the multiples 1 and 2, which most often cross-validate best.
_LIKELIEST_GAMMAS = slice(3, 5)
_CS = 4.0 ** np.arange(-1, 4) * 2


class RbfSvm(Svm):
    """LIBSVM, one-vs-one, with C and γ chosen by cross-validated balanced accuracy.

    With over 100 classes it has one least-squares machine for each class against the rest.
    """

    rows: int = param(8000, ROWS_HELP, minimum=100)
    gamma: float | None = param(None, GAMMA_HELP, minimum=1e-12, maximum=1e12)
    best_gamma: Array = learned()
    centre: Array = learned("n_features")
    vectors: Array = learned("n_vectors", "n_features")
    norms: Array = learned("n_vectors")
    labels: Array = learned("n_vectors")
    alphas: Array = learned("n_vectors", "n_classes")

    source = "Chang and Lin 2011 (LIBSVM)"

    def tune_and_fit(self, data: TrainingSet) -> Array:
        solver = usual_solver(data)
        distances = data.block.squared_distances(data.tuning_rows, data.jobs)
        mean = float(distances.mean(dtype=float))
        gammas = [self.gamma] if self.gamma else gamma_grid(self.grid, mean, _GAMMA_MULTIPLES)
        first = EVERY_GAMMA if self.gamma or self.grid == "full" else _LIKELIEST_GAMMAS
        choice = search_kernel(data, solver, distances, gammas, self.cs(_CS), gaussian, first)

        def kernel_among(rows: Array) -> Array:
            return gaussian(data.block.squared_distances(rows, data.jobs), choice.gamma)

        machines = train(data, solver, kernel_among, choice.c, self.rows)
        self.record(choice.c, machines.converged)
        self.labels, self.alphas, self.bias = machines.labels, machines.alphas, machines.bias
        self.best_gamma, self.vectors = np.array(choice.gamma), data.block.take(machines.support)
        self.centre = self.vectors.mean(axis=0)
        self.vectors -= self.centre
        self.norms = np.einsum("ij,ij->i", self.vectors, self.vectors)
        return choice.scores

    def scores(self, features: Array) -> Array:
        offsets = np.asarray(features, np.float32) - self.centre
        distances = squared_distances(offsets, self.vectors, self.norms)
        kernel = gaussian(distances, float(self.best_gamma))
        return kernel_scores(kernel, self.labels, self.alphas, self.bias)

    def chosen(self) -> dict[str, float]:
        return super().chosen() | {"gamma": float(self.best_gamma)}
