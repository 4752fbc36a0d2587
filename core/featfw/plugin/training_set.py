"""What a classifier learns from, and the measure that it tunes for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featfw.plugin.blocks import Block
from featfw.support.arrays import Array

TUNING_ROWS = 3000
_LEAST_PER_CLASS_AND_FOLD = 4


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


@dataclass(frozen=True)
class TrainingSet:
    """Fused features with their labels and folds.

    Attributes:
        block: The features; `block.values` is the matrix.
        labels: Each row's class, from 0. Every class is in at least two folds.
        folds: Each row's cross-validation fold, from 0. Copies of an image share one.
        seed: For whatever the classifier draws at random.
        jobs: The threads that the classifier may use.
        sample_weights: How much each row counts within its class; None if all count the same.
        tuning_size: About how many rows to cross-validate on, at most.
    """

    block: Block
    labels: Array
    folds: Array
    seed: int = 0
    jobs: int = 1
    sample_weights: Array | None = None
    tuning_size: int = TUNING_ROWS

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return int(self.labels.max()) + 1

    def weights(self, rows: Array | slice = slice(None)) -> Array:
        """Return the weights to train on these rows with, under which every class counts alike."""
        given = None if self.sample_weights is None else self.sample_weights[rows]
        return class_weights(self.labels[rows], given)

    @cached_property
    def tuning_rows(self) -> Array:
        """The rows to cross-validate on: all, or a sample that thins out the largest classes."""
        order = np.random.default_rng(self.seed).permutation(len(self.labels))
        cells = (self.labels * (self.folds.max() + 1) + self.folds)[order]
        # A row's turn is how many rows of its class and fold were drawn before it.
        by_cell = np.argsort(cells, kind="stable")
        turns = np.arange(len(cells)) - np.searchsorted(cells[by_cell], cells[by_cell])
        last_turn = np.searchsorted(np.bincount(turns).cumsum(), self.tuning_size)
        return np.sort(order[by_cell][turns <= max(last_turn, _LEAST_PER_CLASS_AND_FOLD - 1)])

    def splits(self) -> list[tuple[Array, Array]]:
        """Return for each fold the positions in `tuning_rows` to fit on and to hold out."""
        folds = self.folds[self.tuning_rows]
        return [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]

    def subset(self, rows: Array) -> "TrainingSet":
        """Return the set of just these rows."""
        return replace(
            self,
            block=self.block.subset(rows),
            labels=self.labels[rows],
            folds=np.unique(self.folds[rows], return_inverse=True)[1],
            sample_weights=None if self.sample_weights is None else self.sample_weights[rows],
        )
