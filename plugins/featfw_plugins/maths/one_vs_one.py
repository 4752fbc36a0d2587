"""LIBSVM's one-vs-one machines as plain arrays, and their scores."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from featfw import Array

_MARGINS_AT_ONCE = 2**22
_ITERATIONS_PER_ROW = 100
"""Bounds the search on a large C for classes that overlap, where LIBSVM all but stalls."""


class Machines(NamedTuple):
    """One machine for each pair of classes.

    Attributes:
        support: The training rows that are support vectors, class by class.
        labels: Their classes.
        alphas: Each one's multiplier in the machine against each other class.
        bias: `bias[i, j]` is added to the margin of class i over class j.
    """

    support: Array
    labels: Array
    alphas: Array
    bias: Array


def solve(kernel: Array, labels: Array, cs: Sequence[float], bounded: bool) -> Iterator[Machines]:
    """Yield the machines for each rising C, until no multiplier is at its bound.

    Past that point a larger C gives the same machines. Each class weighs the same in all.
    """
    from sklearn import config_context
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.svm import SVC

    kernel = np.ascontiguousarray(kernel, dtype=np.float64)
    counts = np.bincount(labels)
    weights = len(labels) / (len(counts) * counts)
    limit = _ITERATIONS_PER_ROW * max(len(labels), 100) if bounded else -1
    warnings.filterwarnings("ignore", "Solver terminated early", ConvergenceWarning)
    for c in cs:
        svc = SVC(
            C=c,
            kernel="precomputed",
            class_weight=dict(enumerate(weights)),
            max_iter=limit,
            random_state=0,
        )
        with config_context(assume_finite=True, skip_parameter_validation=True):
            svc.fit(kernel, labels)
        if svc.fit_status_ and c != cs[0]:
            return
        machines = _unpack(svc.support_, labels[svc.support_], svc.dual_coef_, svc.intercept_)
        yield machines
        if (machines.alphas < 0.999999 * c * weights[machines.labels, None]).all():
            return


def _unpack(support: Array, labels: Array, dual: Array, intercepts: Array) -> Machines:
    classes = len(dual) + 1
    alphas = np.zeros((len(support), classes), np.float32)
    alphas[labels[:, None] != np.arange(classes)] = np.abs(dual.T).ravel()
    bias = np.zeros((classes, classes))
    # With two classes scikit-learn flips the sign, so that positive means the second.
    bias[np.triu_indices(classes, 1)] = -intercepts if classes == 2 else intercepts
    return Machines(support, labels, alphas, bias - bias.T)


def kernel_scores(kernel: Array, labels: Array, alphas: Array, bias: Array) -> Array:
    """Return the `worst_margins` of each row of a kernel with a column for each support vector."""
    classes = len(bias)
    owners = list(pairwise(np.searchsorted(labels, np.arange(classes + 1))))
    scores = []
    for rows in np.array_split(kernel, 1 + len(kernel) * classes**2 // _MARGINS_AT_ONCE):
        pulls = np.stack([rows[:, a:b] @ alphas[a:b] for a, b in owners], axis=1)
        scores.append(worst_margins(pulls - pulls.transpose(0, 2, 1) + bias))
    return np.concatenate(scores)


def worst_margins(margins: Array) -> Array:
    """Score each class by its worst duel; `margins[row, i, j]` is that of class i over class j."""
    return np.asarray(np.where(np.eye(margins.shape[1], dtype=bool), np.inf, margins).min(axis=2))
