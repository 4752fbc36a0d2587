"""Least-squares SVMs (Suykens and Vandewalle 1999), one for each class against the rest.

Each is fitted to +1 for its class and −1 for the others, which is one system of linear equations.
All classes share its matrix, so 500 classes cost little more than two.
"""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from featfw import Array, TrainingSet, ordered_map
from featfw_plugins.classifiers.svm.machines import Machines

# Rounding to float32 leaves a kernel matrix slightly indefinite. Adding at least these shares of
# its diagonal makes up for that.
_LEAST_RIDGE = 5e-4
_LANDMARK_RIDGE = 1e-4
# Work is cut into pieces of these fixed sizes, so that rounding does not depend on the threads.
_ROWS = 2048
_STRIP = 512


def solve(kernel: Array, labels: Array, weights: Array, c: float, patience: int) -> Machines:
    """Return the machines. Every row is a support vector, and there are no iterations to limit."""
    # Centring changes only the bias, and makes the intersection kernel positive for any features.
    means = kernel.mean(axis=1, dtype=float)
    system = kernel - (means - means.mean() / 2).astype(np.float32)
    system -= (means - means.mean() / 2).astype(np.float32)[:, None]
    floor = _LEAST_RIDGE * (system.diagonal() + system.diagonal().mean()) + 1e-6 * abs(means).max()
    system[np.diag_indices(len(system))] += np.maximum(1 / (c * weights), floor)
    solved = _solve_symmetric(system, np.c_[_targets(labels), np.ones(len(labels), np.float32)])
    # The bias is the one under which each machine's multipliers add up to zero.
    bias = solved[:, :-1].sum(axis=0, dtype=float) / solved[:, -1].sum(dtype=float)
    alphas = (solved[:, :-1] - np.outer(solved[:, -1], bias)).astype(np.float32)
    return Machines(np.arange(len(labels)), labels, alphas, bias - means @ alphas)


def solve_on_landmarks(
    data: TrainingSet, landmarks: Array, kernel_to_landmarks: Callable[[Array], Array], c: float
) -> Machines:
    """Fit every row, with only the `landmarks` as support vectors (Williams and Seeger 2001).

    The rows are seen a few at a time, so that memory depends only on the number of landmarks.
    """
    size, roots = len(landmarks) + 1, np.sqrt(data.weights())[:, None]  # The last is the bias.
    system, sums = np.zeros((size, size)), np.zeros((size, data.n_classes))
    system[:-1, :-1] = kernel_to_landmarks(landmarks)
    system[np.diag_indices(size - 1)] += _LANDMARK_RIDGE
    system /= c
    for first in range(0, len(roots), _ROWS):
        rows = np.arange(first, min(first + _ROWS, len(roots)))
        values = np.c_[kernel_to_landmarks(rows), np.ones(len(rows), np.float32)] * roots[rows]
        sums += values.T @ (_targets(data.labels[rows], data.n_classes) * roots[rows])

        def add_products(start: int, values: Array = values) -> None:
            strip = slice(start, start + _STRIP)
            system[strip, start:] += values[:, strip].T @ values[:, start:]

        list(ordered_map(add_products, range(0, size, _STRIP), data.jobs))
    solved = _solve_symmetric(system, sums)
    return Machines(landmarks, data.labels[landmarks], solved[:-1].astype(np.float32), solved[-1])


def _targets(labels: Array, n_classes: int | None = None) -> Array:
    own = labels[:, None] == np.arange(n_classes or labels.max() + 1)
    return np.where(own, np.float32(1), np.float32(-1))


def _solve_symmetric(system: Array, right: Array) -> Array:
    """Solve in place, from the upper triangle. LAPACK takes the transpose without a copy."""
    factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, right, check_finite=False))
