"""What a classifier learns from, and the measure that it tunes for."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featfw.plugin.blocks import Block
from featfw.support.arrays import Array

TUNING_ROWS = 3000
_LEAST_PER_CLASS_AND_FOLD = 4


def class_weights(labels: Array) -> Array:
    """Return a weight for each row, averaging 1, under which every class counts the same."""
    counts = np.bincount(labels)
    return np.asarray(len(labels) / (np.count_nonzero(counts) * counts[labels]))


def balanced_accuracy(labels: Array, predicted: Array) -> float:
    """Return the mean of the accuracies of the classes that `labels` holds."""
    counts = np.bincount(labels)
    hits = np.bincount(labels[labels == predicted], minlength=len(counts))
    return float(np.mean(hits[counts > 0] / counts[counts > 0]))


@dataclass(frozen=True)
class TrainingSet:
    """Fused features with their labels and folds.

    Attributes:
        block: The features; `block.values` is the matrix.
        labels: Each row's class, from 0. Every class is in at least two folds.
        folds: Each row's cross-validation fold, from 0. Copies of an image share one.
        seed: For whatever the classifier draws at random.
        jobs: The threads that the classifier may use.
    """

    block: Block
    labels: Array
    folds: Array
    seed: int = 0
    jobs: int = 1

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return int(self.labels.max()) + 1

    @cached_property
    def tuning_rows(self) -> Array:
        """The rows to cross-validate on: all, or a stratified sample of about `TUNING_ROWS`."""
        share = TUNING_ROWS / len(self.labels)
        order = np.random.default_rng(self.seed).permutation(len(self.labels))
        cells = (self.labels * (self.folds.max() + 1) + self.folds)[order]
        sample = []
        for cell in np.unique(cells):
            rows = order[cells == cell]
            sample.append(rows[: max(_LEAST_PER_CLASS_AND_FOLD, math.ceil(share * len(rows)))])
        return np.sort(np.concatenate(sample))

    def splits(self) -> list[tuple[Array, Array]]:
        """Return for each fold the positions in `tuning_rows` to fit on and to hold out."""
        folds = self.folds[self.tuning_rows]
        return [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]

    def subset(self, rows: Array) -> "TrainingSet":
        """Return the set of just these rows."""
        block = Block(self.block.take(rows))
        return replace(self, block=block, labels=self.labels[rows], folds=self.folds[rows])
