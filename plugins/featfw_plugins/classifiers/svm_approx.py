"""An approximate Gaussian SVM for large training sets."""

from collections.abc import Iterator

import numpy as np

from featfw import Array, TrainingSet, class_weights, learned, ordered_map, param, squared_distances
from featfw_plugins.maths.gaussian_kernel import GaussianSvm, gaussian
from featfw_plugins.maths.search import Path, search
from featfw_plugins.maths.spread import total_variance
from featfw_plugins.maths.squared_hinge import LinearProblem

_GAMMA_MULTIPLES = (1 / 4, 1, 2)
_CS = 4.0 ** np.arange(-1, 3)
_CHUNK = 2048


class ApproximateSvm(GaussianSvm):
    """Map rows to Nyström features, and train one-vs-rest linear SVMs with the squared hinge loss.

    Time and memory grow in step with the rows, and a model's size does not grow at all.
    """

    landmarks: int = param(1000, "Training rows that span the kernel", minimum=2, maximum=5000)
    points: Array = learned()
    weights: Array = learned()
    bias: Array = learned()

    source = "Williams and Seeger 2001"

    def tune(self, data: TrainingSet) -> Array:
        self.points = data.block.take(_choose_landmarks(data, self.landmarks))
        self.centre = self.points.mean(axis=0)
        self.points -= self.centre
        labels, cs = data.labels[data.tuning_rows], self.c_grid(_CS)
        distances = self._distances(data.block.take(data.tuning_rows))

        def path_for(gamma: float) -> Path:
            mapped = gaussian(distances, gamma) @ self._whitening(gamma)

            def path(kept: Array, held_out: Array) -> Iterator[Array]:
                problem = LinearProblem(mapped[kept], labels[kept], jobs=1)
                for c in cs:
                    weights, bias = problem.solve(c)
                    yield mapped[held_out] @ weights + bias

            return path

        gammas = self.gamma_grid(2 * total_variance(data.block), _GAMMA_MULTIPLES)
        choice = search(data, gammas, cs, path_for)
        self.best_gamma, self.best_c = np.array(choice.gamma), np.array(choice.c)
        return choice.scores

    def fit(self, data: TrainingSet) -> None:
        if "best_c" not in vars(self):
            self.tune(data)
        gamma = float(self.best_gamma)
        whitening = self._whitening(gamma)
        mapped = np.empty((len(data.labels), whitening.shape[1]), np.float32)

        def fill(start: int) -> None:
            rows = slice(start, start + _CHUNK)
            mapped[rows] = gaussian(self._distances(data.block.take(rows)), gamma) @ whitening

        list(ordered_map(fill, range(0, len(mapped), _CHUNK), data.jobs))
        weights, self.bias = LinearProblem(mapped, data.labels, data.jobs).solve(float(self.best_c))
        self.weights = whitening @ weights

    def scores(self, features: Array) -> Array:
        kernel = gaussian(self._distances(features), float(self.best_gamma))
        return np.asarray(kernel @ self.weights + self.bias)

    def _distances(self, features: Array) -> Array:
        return squared_distances(features - self.centre, self.points)

    def _whitening(self, gamma: float) -> Array:
        """Return the map from kernel values to features whose dot products match the kernel."""
        kernel = gaussian(squared_distances(self.points, self.points), gamma)
        values, vectors = np.linalg.eigh(kernel.astype(float))
        kept = values > 1e-6 * values[-1]
        return np.asarray(vectors[:, kept] / np.sqrt(values[kept]), np.float32)


def _choose_landmarks(data: TrainingSet, count: int) -> Array:
    """Draw rows at random, with a rare class as likely as a common one."""
    chances = class_weights(data.labels)
    random, rows = np.random.default_rng(data.seed), len(data.labels)
    return np.sort(random.choice(rows, min(count, rows), replace=False, p=chances / chances.sum()))
