"""An approximate Gaussian SVM for large training sets."""

import numpy as np

from featfw import Array, TrainingSet, learned, ordered_map, param, squared_distances
from featfw_plugins.classifiers.svm.base import GAMMA_HELP, Svm
from featfw_plugins.classifiers.svm.gaussian import gamma_grid, gaussian
from featfw_plugins.classifiers.svm.landmarks import draw_landmarks
from featfw_plugins.classifiers.svm.search import Choice, Step, search
from featfw_plugins.classifiers.svm.squared_hinge import LinearProblem
from featfw_plugins.spread import total_variance

_GAMMA_MULTIPLES = (1 / 4, 1, 2)
_CS = 4.0 ** np.arange(-1, 3)
_CHUNK = 512
_MOST_THREADS = 8  # Each holds a few copies of its chunk.


class ApproximateSvm(Svm):
    """Map rows to Nyström features, and train one-vs-rest linear SVMs with the squared hinge loss.

    Time and memory grow in step with the rows, and a model's size does not grow at all.
    """

    gamma: float | None = param(None, GAMMA_HELP, minimum=1e-12, maximum=1e12)
    landmarks: int = param(1000, "Training rows that span the kernel", minimum=2, maximum=5000)
    best_gamma: Array = learned()
    centre: Array = learned("n_features")
    points: Array = learned("n_points", "n_features")
    weights: Array = learned("n_points", "n_classes")
    bias: Array = learned("n_classes")

    source = "Williams and Seeger 2001"

    def tune_and_fit(self, data: TrainingSet) -> Array:
        choice = self._search(data)
        self.record(choice.c, self._train(data, choice))
        return choice.scores

    def _search(self, data: TrainingSet) -> Choice:
        rows, cs, spread = data.tuning_rows, self.cs(_CS), 2 * total_variance(data.block)
        gammas = [self.gamma] if self.gamma else gamma_grid(self.grid, spread, _GAMMA_MULTIPLES)
        centre, points = _choose_landmarks(data, min(self.landmarks, len(rows)))
        distances = squared_distances(data.block.take(rows) - centre, points)

        def map_rows(gamma: float) -> Array:
            return np.asarray(gaussian(distances, gamma) @ _whitening(points, gamma))

        mapped = dict(zip(gammas, ordered_map(map_rows, gammas, data.jobs), strict=True))

        def walk(gamma: float, kept: Array, held_out: Array) -> list[Step]:
            labels, costs = data.labels[rows[kept]], data.weights(rows[kept])
            problem, steps = LinearProblem(mapped[gamma][kept], labels, costs, jobs=1), []
            for c in cs:
                weights, bias = problem.solve(c)
                steps.append(Step(mapped[gamma][held_out] @ weights + bias, problem.converged))
            return steps

        return search(data, gammas, cs, walk, bytes_per_walk=4 * distances.nbytes)

    def _train(self, data: TrainingSet, choice: Choice) -> bool:
        """Set the learned fields, and return whether the solver converged."""
        self.best_gamma = np.array(choice.gamma)
        self.centre, self.points = _choose_landmarks(data, self.landmarks)
        whitening = _whitening(self.points, choice.gamma)
        mapped = np.empty((len(data.labels), whitening.shape[1]), np.float32)

        def fill(start: int) -> None:
            rows = slice(start, start + _CHUNK)
            mapped[rows] = self._kernel(data.block.take(rows)) @ whitening

        list(ordered_map(fill, range(0, len(mapped), _CHUNK), min(data.jobs, _MOST_THREADS)))
        problem = LinearProblem(mapped, data.labels, data.weights(), data.jobs)
        weights, self.bias = problem.solve(choice.c)
        self.weights = whitening @ weights
        return problem.converged

    def scores(self, features: Array) -> Array:
        return np.asarray(self._kernel(features) @ self.weights + self.bias)

    def chosen(self) -> dict[str, float]:
        return super().chosen() | {"gamma": float(self.best_gamma)}

    def _kernel(self, features: Array) -> Array:
        distances = squared_distances(features - self.centre, self.points)
        return gaussian(distances, float(self.best_gamma))


def _choose_landmarks(data: TrainingSet, count: int) -> tuple[Array, Array]:
    """Return the mean of the landmarks, and the landmarks about it."""
    points = data.block.take(draw_landmarks(data, count))
    centre = points.mean(axis=0)
    return centre, points - centre


def _whitening(points: Array, gamma: float) -> Array:
    """Return the map from kernel values to features whose dot products match the kernel."""
    kernel = gaussian(squared_distances(points, points), gamma)
    values, vectors = np.linalg.eigh(kernel.astype(float))
    kept = values > 1e-6 * values[-1]
    return np.asarray(vectors[:, kept] / np.sqrt(values[kept]), np.float32)
