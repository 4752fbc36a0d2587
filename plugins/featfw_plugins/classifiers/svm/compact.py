"""A Gaussian SVM whose model has a fixed size, however many rows it learned from.

An exact SVM keeps every support vector whole, which is 51 kB each for Fisher vectors. This one:

1. finds the principal components of a sample of the rows;
2. keeps of each row its coordinates along those, and its whole squared length, which together give
   nearly the true distance between two rows;
3. fits a least-squares SVM on the Gaussian kernel of those distances, to every row, with at most
   `landmarks` of them as support vectors.
"""

from typing import NamedTuple

import numpy as np

from featfw import Array, TrainingSet, learned, ordered_map, param
from featfw_plugins.classifiers.svm import kernel_training
from featfw_plugins.classifiers.svm.base import GAMMA_HELP, Svm
from featfw_plugins.classifiers.svm.gaussian import gamma_grid, gaussian
from featfw_plugins.classifiers.svm.landmarks import draw_landmarks
from featfw_plugins.classifiers.svm.projection import principal_components
from featfw_plugins.classifiers.svm.search import Choice

_GAMMA_MULTIPLES = (1 / 2, 1, 2)
_CS = 4.0 ** np.arange(-1, 3) * 2
_ROWS = 256
_MOST_THREADS = 8  # Each holds a few copies of its rows.


class _Points(NamedTuple):
    """Rows about their centre: their coordinates along the components, and squared lengths."""

    coordinates: Array
    norms: Array

    @classmethod
    def of(cls, features: Array, centre: Array, projection: Array) -> _Points:
        offsets = np.asarray(features, np.float32) - centre
        return cls(offsets @ projection, np.einsum("ij,ij->i", offsets, offsets))

    def take(self, rows: Array) -> _Points:
        return _Points(self.coordinates[rows], self.norms[rows])

    def squared_distances(self, others: _Points) -> Array:
        distances = self.coordinates @ (-2 * others.coordinates.T)
        distances += self.norms[:, None]
        distances += others.norms
        return np.asarray(np.maximum(distances, 0, out=distances))


class CompactSvm(Svm):
    """A least-squares SVM with the Gaussian kernel, on principal components and a few landmarks.

    Time grows in step with the rows, and the model does not grow at all.
    """

    gamma: float | None = param(None, GAMMA_HELP, minimum=1e-12, maximum=1e12)
    components: int = param(256, "How many principal components to keep", minimum=1, maximum=2000)
    landmarks: int = param(4000, "The most support vectors to keep", minimum=2, maximum=8000)
    best_gamma: Array = learned()
    centre: Array = learned("n_features")
    projection: Array = learned("n_features", "n_components")
    vectors: Array = learned("n_vectors", "n_components")
    norms: Array = learned("n_vectors")
    alphas: Array = learned("n_vectors", "n_classes")
    bias: Array = learned("n_classes")

    source = "Suykens and Vandewalle 1999; Williams and Seeger 2001"

    def tune_and_fit(self, data: TrainingSet) -> Array:
        self.centre, self.projection = principal_components(data, self.components)
        points = self._project(data)
        choice = self._search(data, points.take(data.tuning_rows))
        self.record(choice.c)
        self.best_gamma = np.array(choice.gamma)
        self._train(data, points, choice)
        return choice.scores

    def scores(self, features: Array) -> Array:
        points = _Points.of(features, self.centre, self.projection)
        distances = points.squared_distances(_Points(self.vectors, self.norms))
        return np.asarray(gaussian(distances, float(self.best_gamma)) @ self.alphas + self.bias)

    def chosen(self) -> dict[str, float]:
        return super().chosen() | {"gamma": float(self.best_gamma)}

    def _project(self, data: TrainingSet) -> _Points:
        def project(start: int) -> _Points:
            features = data.block.take(slice(start, start + _ROWS))
            return _Points.of(features, self.centre, self.projection)

        starts = range(0, len(data.block), _ROWS)
        pieces = ordered_map(project, starts, min(data.jobs, _MOST_THREADS))
        return _Points(*map(np.concatenate, zip(*pieces, strict=True)))

    def _search(self, data: TrainingSet, tuning: _Points) -> Choice:
        distances = tuning.squared_distances(tuning)
        mean = float(distances.mean(dtype=float))
        gammas = [self.gamma] if self.gamma else gamma_grid(self.grid, mean, _GAMMA_MULTIPLES)
        solver = kernel_training.choose_solver(paired=False)
        return kernel_training.search_kernel(
            data, solver, distances, gammas, self.cs(_CS), gaussian
        )

    def _train(self, data: TrainingSet, points: _Points, choice: Choice) -> None:
        from featfw_plugins.classifiers.svm import least_squares

        rows = draw_landmarks(data, self.landmarks)
        landmarks = points.take(rows)

        def kernel(rows: Array) -> Array:
            return gaussian(points.take(rows).squared_distances(landmarks), choice.gamma)

        if len(rows) == len(data.labels):
            machines = least_squares.solve(kernel(rows), data.labels, data.weights(), choice.c, 0)
        else:
            machines = least_squares.solve_on_landmarks(data, rows, kernel, choice.c)
        self.vectors, self.norms = landmarks
        self.alphas, self.bias = machines.alphas, machines.bias
