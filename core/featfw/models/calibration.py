"""From scores to probabilities, without changing which class comes first."""

from collections.abc import Sequence

import numpy as np

from featfw.plugin.training_set import class_weights
from featfw.support.arrays import Array


def log_softmax(scores: Array) -> Array:
    """Return the logarithm of each row's softmax."""
    shifted = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


def softmax_weights(scores: Sequence[Array], labels: Array) -> Array:
    """Return the positive weights under which softmax(Σ weight·scores) best predicts `labels`.

    With one matrix of scores this is temperature scaling. Every class counts the same. As in Platt
    scaling, the targets stop short of 1, so that a small set without errors gives finite weights.
    """
    from scipy.optimize import minimize

    stack = np.array(scores, dtype=np.float64)
    stack -= stack.mean(axis=2, keepdims=True)
    spreads = stack.std(axis=(1, 2))
    spreads[spreads == 0] = 1
    stack /= spreads[:, None, None]

    rows, classes = stack.shape[1:]
    doubt = 1 / (np.bincount(labels)[labels] + 2)
    targets = np.repeat(doubt[:, None] / (classes - 1), classes, axis=1)
    targets[np.arange(rows), labels] = 1 - doubt
    shares = class_weights(labels)[:, None] / rows

    def loss(weights: Array) -> tuple[float, Array]:
        logs = log_softmax(np.tensordot(weights, stack, 1))
        gradient = np.tensordot(stack, shares * (np.exp(logs) - targets), 2)
        return -float((shares * targets * logs).sum()), gradient

    start = np.full(len(stack), 1 / len(stack))
    best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(1e-3, 1e3)] * len(stack))
    return np.asarray(best.x / spreads)
