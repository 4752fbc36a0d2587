"""What a classifier learns from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featfw.interfaces.block import Block
from featfw.support.arrays import Array
from featfw.support.balance import class_weights

TUNING_ROWS = 3000
_LEAST_PER_CLASS_AND_FOLD = 4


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
        totals = np.bincount(turns).cumsum()
        wanted = max(int(np.searchsorted(totals, self.tuning_size)) + 1, _LEAST_PER_CLASS_AND_FOLD)
        # With hundreds of classes, even one more turn would be too many rows.
        affordable = max(1, np.count_nonzero(totals <= 1.2 * TUNING_ROWS))
        return np.asarray(np.sort(order[by_cell][turns < min(wanted, affordable)]))

    def splits(self) -> list[tuple[Array, Array]]:
        """Return for each fold the positions in `tuning_rows` to fit on and to hold out."""
        folds = self.folds[self.tuning_rows]
        return [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]

    def subset(self, rows: Array) -> TrainingSet:
        """Return the set of just these rows."""
        return replace(
            self,
            block=self.block.subset(rows),
            labels=self.labels[rows],
            folds=np.unique(self.folds[rows], return_inverse=True)[1],
            sample_weights=None if self.sample_weights is None else self.sample_weights[rows],
        )
