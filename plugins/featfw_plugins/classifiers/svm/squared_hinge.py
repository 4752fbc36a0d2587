"""One-vs-rest linear SVMs with the squared hinge loss, solved in the primal by L-BFGS."""

import numpy as np
from scipy.optimize import minimize

from featfw import Array, ordered_map

_CHUNK = 2048
_ITERATIONS = 150
_REMEMBERED_STEPS = 3  # More make each iteration slower, and save none on a well-scaled problem.


class LinearProblem:
    """Works on float32 features, which it centres in place. LIBLINEAR would copy them sixfold."""

    def __init__(self, features: Array, labels: Array, costs: Array, jobs: int) -> None:
        self._mean = features.mean(axis=0, dtype=float).astype(np.float32)
        features -= self._mean
        self._features, self._jobs = features, jobs
        self._signs = np.where(labels[:, None] == np.arange(labels.max() + 1), 1, -1).astype("f4")
        self._costs = costs.astype(np.float32)[:, None]
        self._energy = np.append(np.einsum("ij,ij->j", features, features), len(labels))
        self._solution = np.zeros((features.shape[1] + 1, self._signs.shape[1]))
        self.converged = True

    def solve(self, c: float) -> tuple[Array, Array]:
        """Return the weights and biases for this C, starting from the last solution."""
        # Nyström features are nearly uncorrelated, so rescaling each conditions the problem well.
        units = 1 / np.sqrt(1 + c * self._energy)[:, None]

        def objective(flat: Array) -> tuple[float, Array]:
            solution = flat.reshape(self._solution.shape) * units
            loss, gradient = self._loss(solution.astype(np.float32))
            gradient *= c
            gradient[:-1] += solution[:-1]
            return c * loss + 0.5 * float((solution[:-1] ** 2).sum()), (gradient * units).ravel()

        options = {"maxiter": _ITERATIONS, "ftol": 1e-6, "maxcor": _REMEMBERED_STEPS}
        start = (self._solution / units).ravel()
        best = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
        self.converged = best.nit < _ITERATIONS
        self._solution = best.x.reshape(self._solution.shape) * units
        weights = self._solution[:-1].astype(np.float32)
        return weights, self._solution[-1] - self._mean @ weights

    def _loss(self, solution: Array) -> tuple[float, Array]:
        def part(start: int) -> tuple[float, Array]:
            rows = slice(start, start + _CHUNK)
            features, signs = self._features[rows], self._signs[rows]
            slack = np.maximum(1 - signs * (features @ solution[:-1] + solution[-1]), 0)
            pull = -2 * self._costs[rows] * signs * slack
            loss = float((self._costs[rows] * slack**2).sum(dtype=float))
            return loss, np.vstack([(pull.T @ features).T, pull.sum(axis=0)])

        parts = list(ordered_map(part, range(0, len(self._features), _CHUNK), self._jobs))
        return sum(loss for loss, _ in parts), np.sum([g for _, g in parts], axis=0, dtype=float)
