"""A linear SVM."""

import math
from functools import partial
from itertools import combinations

import numpy as np

from featfw import Array, TrainingSet, learned, param
from featfw_plugins.classifiers.svm.base import ROWS_HELP, Svm
from featfw_plugins.classifiers.svm.kernel_training import (
    MOST_PAIRED_CLASSES,
    choose_solver,
    scaled_cs,
    search_kernel,
    train,
)
from featfw_plugins.classifiers.svm.machines import Machines, few_at_a_time, worst_margins

_MOST_PAIRED_WEIGHTS = 10**7
_ROWS = 512


class LinearSvm(Svm):
    """LIBSVM, one-vs-one. A model keeps one weight vector for each pair of classes, and no rows.

    Where that would take over 40 MB, or with over 100 classes, it has one least-squares machine
    for each class against the rest.
    """

    rows: int = param(8000, ROWS_HELP, minimum=100)
    centre: Array = learned("n_features")
    weights: Array = learned("n_machines", "n_features")

    source = "Chang and Lin 2011 (LIBSVM)"

    @property
    def n_machines(self) -> int:
        """The number of weight vectors."""
        return len(self.bias) if self.bias.ndim == 1 else math.comb(len(self.bias), 2)

    def tune_and_fit(self, data: TrainingSet) -> Array:
        small = math.comb(data.n_classes, 2) * data.block.shape[1] <= _MOST_PAIRED_WEIGHTS
        solver = choose_solver(paired=small and data.n_classes <= MOST_PAIRED_CLASSES)
        self.centre = data.block.take(data.tuning_rows).mean(axis=0)
        products_among = partial(_products, data, self.centre)
        products = products_among(data.tuning_rows)
        choice = search_kernel(data, solver, products, [0.0], self.cs(scaled_cs(products)))
        machines = train(data, solver, products_among, choice.c, self.rows)
        self.record(choice.c, machines.converged)
        self.weights, self.bias = _weights(data, self.centre, machines), machines.bias
        return choice.scores

    def scores(self, features: Array) -> Array:
        products = (features - self.centre) @ self.weights.T
        if self.bias.ndim == 1:
            return np.asarray(products + self.bias)
        first, second = np.triu_indices(len(self.bias), 1)
        scores = []
        for rows in few_at_a_time(products, len(self.bias)):
            margins = np.zeros((len(rows), *self.bias.shape))
            margins[:, first, second] = rows
            scores.append(worst_margins(margins - margins.transpose(0, 2, 1) + self.bias))
        return np.concatenate(scores)


def _weights(data: TrainingSet, centre: Array, machines: Machines) -> Array:
    """Return each machine's weight vector: its support vectors, added up by their multipliers."""

    def added_up(positions: Array) -> Array:
        total = np.zeros((data.n_classes, len(centre)), np.float32)
        for some in np.array_split(positions, 1 + len(positions) // _ROWS):
            total += machines.alphas[some].T @ (data.block.take(machines.support[some]) - centre)
        return total

    if machines.bias.ndim == 1:
        return added_up(np.arange(len(machines.support)))
    pulls = [added_up(np.flatnonzero(machines.labels == label)) for label in range(data.n_classes)]
    pairs = combinations(range(data.n_classes), 2)
    return np.array([pulls[first][second] - pulls[second][first] for first, second in pairs])


def _products(data: TrainingSet, centre: Array, rows: Array) -> Array:
    """Return the dot products about `centre`, from the distances that pipelines share."""
    offsets = data.block.take(rows) - centre
    halves = 0.5 * np.einsum("ij,ij->i", offsets, offsets)
    del offsets
    products = data.block.squared_distances(rows, data.jobs) * np.float32(-0.5)
    products += halves
    products += halves[:, None]
    return products
