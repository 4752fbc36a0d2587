"""One-vs-rest linear SVMs with the squared hinge loss, solved in the primal.

The solver is preconditioned conjugate gradients (Polak and Ribière 1969). The classes share each
pass over the features, but each has its own direction and step. That takes half the passes of
SciPy's optimisers, which see all the classes as one problem.
"""

import numpy as np

from featfw import Array, ordered_map, pieces

_ROWS_AT_ONCE, _CLASSES_AT_ONCE = 2048, 64
_ITERATIONS = 150
_NEWTON_STEPS = 2
_TOLERANCE = 1e-6  # The solver stops when a step gains less than this share of the objective.
_TINY = np.float32(1e-30)


class LinearProblem:
    """Works on float32 features, which it centres in place. LIBLINEAR would copy them sixfold.

    A solution has a column for each class, which holds its weights and then its bias.
    """

    def __init__(self, features: Array, labels: Array, costs: Array, jobs: int) -> None:
        self._mean = features.mean(axis=0, dtype=float).astype(np.float32)
        features -= self._mean
        self._features, self._labels, self._jobs = features, labels, jobs
        self._costs = costs.astype(np.float32)[:, None]
        self._chunks = pieces(len(labels), _ROWS_AT_ONCE)
        self._energy = np.append(_dots(features, features), len(labels)).astype(np.float32)[:, None]
        self._is_penalised = np.append(np.ones(len(self._mean)), 0).astype(np.float32)[:, None]
        self._solution = np.zeros((len(self._energy), labels.max() + 1), np.float32)
        self.converged = True

    def solve(self, c: float) -> tuple[Array, Array]:
        """Return the weights and biases for this C, starting from the last solution."""
        classes, self.converged = np.arange(self._solution.shape[1]), True
        for some in pieces(len(classes), _CLASSES_AT_ONCE):
            signs = np.where(self._labels[:, None] == classes[some], np.float32(1), np.float32(-1))
            self.converged &= self._descend(self._solution[:, some], signs, 2 * c * self._costs)
        weights = self._solution[:-1].copy()
        return weights, self._solution[-1] - self._mean @ weights

    def _descend(self, solution: Array, signs: Array, costs: Array) -> bool:
        """Improve a solution in place, and return whether it converged."""
        residuals = signs - self._scores(solution)
        direction = last_gradient = np.zeros_like(solution)
        last_size = np.ones(signs.shape[1], np.float32)
        for _ in range(_ITERATIONS):
            # Only the rows that lie inside the margin have a cost.
            paid = costs * (residuals * signs > 0)
            weights = self._is_penalised * solution
            gradient = weights - self._weighted_sums(paid * residuals)
            objective = (_dots(weights, weights) + _dots(paid * residuals, residuals)).sum() / 2
            # Nyström features are nearly uncorrelated, so the Hessian's diagonal conditions well.
            downhill = -gradient / (1 + self._energy * paid.mean(axis=0))
            momentum = np.maximum(_dots(downhill, last_gradient - gradient) / last_size, 0)
            direction = downhill + momentum * direction
            last_gradient, last_size = gradient, _TINY - _dots(downhill, gradient)

            moves = self._scores(direction)
            step = _best_step(
                weights, self._is_penalised * direction, residuals, moves, signs, costs
            )
            solution += step * direction
            residuals -= step * moves
            if abs(step * _dots(gradient, direction)).sum() / 2 <= _TOLERANCE * objective:
                return True
        return False

    def _scores(self, solution: Array) -> Array:
        def part(rows: slice) -> Array:
            return np.asarray(self._features[rows] @ solution[:-1] + solution[-1])

        return np.concatenate(list(ordered_map(part, self._chunks, self._jobs)))

    def _weighted_sums(self, pulls: Array) -> Array:
        """Return the sums of the rows, each with a 1 for the bias, under each column of weights."""

        def part(rows: slice) -> Array:
            return np.vstack([(pulls[rows].T @ self._features[rows]).T, pulls[rows].sum(axis=0)])

        return np.asarray(sum(ordered_map(part, self._chunks, self._jobs)))


def _best_step(
    weights: Array, direction: Array, residuals: Array, moves: Array, signs: Array, costs: Array
) -> Array:
    """Return how far each class should go. Along a line the objective is piecewise quadratic."""
    step = np.zeros(signs.shape[1], np.float32)
    for _ in range(_NEWTON_STEPS):
        remaining = residuals - step * moves
        paid_moves = costs * moves * (remaining * signs > 0)
        slope = _dots(weights + step * direction, direction) - _dots(paid_moves, remaining)
        step -= slope / (_dots(direction, direction) + _dots(paid_moves, moves) + _TINY)
    return step


def _dots(left: Array, right: Array) -> Array:
    """Return the dot product of each pair of columns."""
    return np.asarray(np.einsum("ij,ij->j", left, right))
