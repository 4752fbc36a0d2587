"""From scores to probabilities under which every class is equally likely beforehand."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from featfw.support.arrays import Array
from featfw.support.balance import class_weights

_OFFSET_PRIOR = 2.0
"""How large an offset to expect, in log-odds, for a class that is e times as rare as the others."""


class Calibration(NamedTuple):
    """The probabilities are softmax(sharpness × (scores + offsets))."""

    sharpness: float
    offsets: Array

    @classmethod
    def fit(cls, scores: Array, labels: Array, weights: Array | None = None) -> Calibration:
        """Learn from cross-validated scores."""
        offsets = _class_offsets(scores, labels, weights)
        return cls(float(softmax_weights([scores + offsets], labels, weights)[0]), offsets)

    def probabilities(self, scores: Array) -> Array:
        """Return each row's probability for each class."""
        return np.asarray(np.exp(log_softmax(self.sharpness * (scores + self.offsets))))


def log_softmax(scores: Array) -> Array:
    """Return the logarithm of each row's softmax."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


def softmax_weights(scores: Sequence[Array], labels: Array, weights: Array | None = None) -> Array:
    """Return the positive factors under which softmax(Σ factor·scores) best predicts `labels`.

    With one matrix of scores this is temperature scaling. Every class counts the same. As in Platt
    scaling, the targets stop short of 1, so that a small set without errors gives finite factors.
    """
    doubts = 1 / (np.bincount(labels)[labels] + 2)
    return _fit_softmax(scores, labels, weights, doubts, np.zeros(scores[0].shape[1]))[0]


def _class_offsets(scores: Array, labels: Array, weights: Array | None) -> Array:
    """Return what to add to each class's score, so that the size of the class does not count.

    A classifier fits the few rows of a rare class closely, however they are weighted, and so gives
    new rows of that class too low a score. A class of typical size needs no offset, and fitting
    one would only add noise, so each offset is only as free as its class's size is unusual.
    """
    counts = np.bincount(labels)
    leeway = _OFFSET_PRIOR * abs(np.log(counts / counts[0]) - np.log(counts / counts[0]).mean())
    # Every row has the same doubt, or the offsets would side with the surer, larger classes.
    doubts = np.full(len(labels), 1 / (counts.min() + 2))
    (factor,), offsets = _fit_softmax([scores], labels, weights, doubts, leeway)
    return np.asarray(offsets / factor)


def _fit_softmax(
    scores: Sequence[Array], labels: Array, weights: Array | None, doubts: Array, leeway: Array
) -> tuple[Array, Array]:
    """Return the most probable factors and offsets of softmax(Σ factor·scores + offsets).

    A row's target is 1 − its doubt. Each offset has a normal prior whose deviation is its `leeway`.
    """
    from scipy.optimize import minimize

    stack = np.array(scores, dtype=np.float64)
    stack -= stack.mean(axis=2, keepdims=True)
    spreads = stack.std(axis=(1, 2))
    spreads[spreads == 0] = 1
    stack /= spreads[:, None, None]

    count, rows, classes = stack.shape
    targets = np.repeat(doubts[:, None] / (classes - 1), classes, axis=1)
    targets[np.arange(rows), labels] = 1 - doubts
    shares = class_weights(labels, weights)[:, None] / rows
    prior = (shares**2).sum()  # One over the number of equal rows that would tell as much.

    def loss(guess: Array) -> tuple[float, Array]:
        factors, deviations = guess[:count], guess[count:]
        logs = log_softmax(np.tensordot(factors, stack, 1) + leeway * deviations)
        errors = shares * (np.exp(logs) - targets)
        gradients = np.tensordot(stack, errors, 2), leeway * errors.sum(axis=0) + prior * deviations
        penalty = prior * (deviations @ deviations) / 2
        return float(penalty - (shares * targets * logs).sum()), np.concatenate(gradients)

    start = np.concatenate([np.full(count, 1 / count), np.zeros(classes)])
    bounds = [(1e-3, 1e3)] * count + [(None, None)] * classes
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:count] / spreads, leeway * best[count:]
