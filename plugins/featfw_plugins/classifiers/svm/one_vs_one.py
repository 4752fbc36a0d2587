"""One machine for each pair of classes, as plain arrays, and the scores that they give."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from featfw import Array

_MARGINS_AT_ONCE = 2**22


class Machines(NamedTuple):
    """One machine for each pair of classes.

    Attributes:
        support: The training rows that are support vectors, class by class.
        labels: Their classes.
        alphas: Each one's multiplier in the machine against each other class.
        bias: `bias[i, j]` is added to the margin of class i over class j.
        converged: Whether the solver finished within its limit of iterations.
    """

    support: Array
    labels: Array
    alphas: Array
    bias: Array
    converged: bool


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
