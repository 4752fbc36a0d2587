"""Tuning and training LIBSVM on any kernel, which is computed here and not by LIBSVM.

Importing this module imports scikit-learn, so the SVMs do that only when they train.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from featfw import Array, TrainingSet
from featfw_plugins.classifiers.svm.one_vs_one import Machines, kernel_scores
from featfw_plugins.classifiers.svm.search import Choice, Step, search

# With a large C and classes that overlap, LIBSVM all but stalls. These are iterations for each row.
_SEARCH_PATIENCE = 100
_TRAINING_PATIENCE = 500


class _QuietSvc(SVC):  # type: ignore[misc]
    """Leaves `fit_status_` to its caller. A filter for the warning would be process-wide."""

    def _warn_from_fit_status(self) -> None:
        pass


def search_kernel(
    data: TrainingSet,
    pairs: Array,
    gammas: Sequence[float],
    cs: Sequence[float],
    kernel_of: Callable[[Array, float], Array] = lambda pairs, _: pairs,
) -> Choice:
    """Cross-validate. `pairs` compares the tuning rows, and `kernel_of` applies γ to part of it."""
    rows = data.tuning_rows

    def walk(gamma: float, kept: Array, held_out: Array) -> list[Step]:
        columns = kernel_of(pairs.take(kept, axis=1), gamma)
        kernel, tested = columns[kept].astype(float), columns[held_out]
        labels, weights = data.labels[rows[kept]], data.weights(rows[kept])
        steps = []
        for c in cs:
            found = _solve(kernel, labels, weights, c, _SEARCH_PATIENCE)
            scores = kernel_scores(tested[:, found.support], found.labels, found.alphas, found.bias)
            steps.append(Step(scores, found.converged))
            # Once no multiplier is at its bound, a larger C gives the same machines.
            at_bound = found.alphas >= 0.999999 * c * weights[found.support, None]
            if not (found.converged and at_bound.any()):
                break
        return steps

    return search(data, gammas, cs, walk, data.jobs)


def train(
    data: TrainingSet, kernel_among: Callable[[Array], Array], c: float, most_rows: int
) -> Machines:
    """Train on every row. More than `most_rows` are dealt into parts, whose SVMs are averaged."""
    parts = _deal(data.labels, most_rows, data.seed)
    alphas = np.zeros((len(data.labels), data.n_classes), np.float32)
    bias, converged = np.zeros((data.n_classes, data.n_classes)), True
    for rows in parts:
        kernel = kernel_among(rows).astype(float)
        found = _solve(kernel, data.labels[rows], data.weights(rows), c, _TRAINING_PATIENCE)
        alphas[rows[found.support]] += found.alphas / len(parts)
        bias += found.bias / len(parts)
        converged &= found.converged
    support = np.flatnonzero(alphas.any(axis=1))
    support = support[np.argsort(data.labels[support], kind="stable")]
    return Machines(support, data.labels[support], alphas[support], bias, converged)


def scaled_cs(kernel: Array) -> Array:
    """Return a grid of C for a kernel that has no γ, in units of the rows' spread under it."""
    spread = float(kernel.diagonal().mean(dtype=float) - kernel.mean(dtype=float))
    return np.asarray(2.0 ** np.arange(-3, 10, 1.5) / (spread if spread > 0 else 1))


def _solve(kernel: Array, labels: Array, weights: Array, c: float, patience: int) -> Machines:
    limit = patience * max(len(labels), 100)
    svc = _QuietSvc(C=c, kernel="precomputed", max_iter=limit, random_state=0)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svc.fit(kernel, labels, sample_weight=weights)
    classes, own = len(svc.classes_), labels[svc.support_]
    alphas = np.zeros((len(own), classes), np.float32)
    alphas[own[:, None] != np.arange(classes)] = np.abs(svc.dual_coef_.T).ravel()
    bias = np.zeros((classes, classes))
    # With two classes scikit-learn flips the sign, so that positive means the second.
    bias[np.triu_indices(classes, 1)] = -svc.intercept_ if classes == 2 else svc.intercept_
    return Machines(svc.support_, own, alphas, bias - bias.T, not svc.fit_status_)


def _deal(labels: Array, most_rows: int, seed: int) -> list[Array]:
    """Deal the rows into parts that each hold every class.

    A rare class is not thinned out: each part gets up to half of an even share of its rows.
    """
    order = np.random.default_rng(seed).permutation(len(labels))
    classes = [order[labels[order] == label] for label in np.unique(labels)]
    least = max(1, most_rows // (2 * len(classes)))

    def sizes(parts: int) -> list[int]:
        return [max(math.ceil(len(rows) / parts), min(len(rows), least)) for rows in classes]

    parts = math.ceil(len(labels) / most_rows)
    while sum(sizes(parts)) > most_rows + len(classes):
        parts += 1
    hands = [np.resize(r, (parts, n)) for r, n in zip(classes, sizes(parts), strict=True)]
    return list(np.sort(np.hstack(hands)))
