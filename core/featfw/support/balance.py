"""Making every class count the same, however many rows it has."""

import numpy as np

from featfw.support.arrays import Array


def class_weights(labels: Array, weights: Array | None = None) -> Array:
    """Return a weight for each row, averaging 1, under which every class counts the same.

    Within a class, rows keep the proportions of `weights`.
    """
    totals = np.bincount(labels, weights)
    shares = (1 if weights is None else weights) / totals[labels]
    return np.asarray(shares * len(labels) / np.count_nonzero(totals))


def balanced_accuracy(labels: Array, predicted: Array, weights: Array | None = None) -> float:
    """Return the mean of the accuracies of the classes that `labels` holds."""
    right = labels == predicted
    totals = np.bincount(labels, weights)
    hits = np.bincount(labels, right if weights is None else right * weights)
    return float(np.mean(hits[totals > 0] / totals[totals > 0]))
