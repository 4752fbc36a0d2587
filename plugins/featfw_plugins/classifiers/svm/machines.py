"""A trained kernel SVM as plain arrays, and the scores that it gives."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from featfw import Array

_MARGINS_AT_ONCE = 2**22


class Machines(NamedTuple):
    """One machine for each pair of classes, or else one for each class against the rest.

    Attributes:
        support: The training rows that are support vectors, class by class.
        labels: Their classes.
        alphas: Each one's multiplier in the machine against each other class; or, against the
            rest, its signed multiplier in each class's machine.
        bias: `bias[i, j]` is added to the margin of class i over class j. Against the rest it is
            a vector, by which the two kinds are told apart.
        converged: Whether the solver finished within its limit of iterations.
        settled: Whether a larger C would give the same machines.
    """

    support: Array
    labels: Array
    alphas: Array
    bias: Array
    converged: bool = True
    settled: bool = False


def kernel_scores(kernel: Array, labels: Array, alphas: Array, bias: Array) -> Array:
    """Score each row of a kernel matrix that has a column for each support vector."""
    if bias.ndim == 1:
        return np.asarray(kernel @ alphas + bias)
    classes = len(bias)
    owners = list(pairwise(np.searchsorted(labels, np.arange(classes + 1))))
    scores = []
    for rows in few_at_a_time(kernel, classes):
        pulls = np.stack([rows[:, a:b] @ alphas[a:b] for a, b in owners], axis=1)
        scores.append(worst_margins(pulls - pulls.transpose(0, 2, 1) + bias))
    return np.concatenate(scores)


def few_at_a_time(rows: Array, classes: int) -> list[Array]:
    """Split rows into pieces whose margins, one for each pair of classes, take little memory."""
    return np.array_split(rows, 1 + len(rows) * classes**2 // _MARGINS_AT_ONCE)


def worst_margins(margins: Array) -> Array:
    """Score each class by its worst duel; `margins[row, i, j]` is that of class i over class j."""
    return np.asarray(np.where(np.eye(margins.shape[1], dtype=bool), np.inf, margins).min(axis=2))
