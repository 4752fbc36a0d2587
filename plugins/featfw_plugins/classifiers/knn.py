"""Nearest neighbours."""

from collections.abc import Mapping

import numpy as np

from featfw import (
    Array,
    Classifier,
    TrainingSet,
    balanced_accuracy,
    class_weights,
    learned,
    param,
    squared_distances,
)

_KS = (1, 3, 5, 9, 15, 25, 41)


class NearestNeighbours(Classifier):
    """Let the k nearest training rows vote. Nearer rows, and those of rarer classes, count more."""

    k: int | None = param(None, "How many vote; auto searches", minimum=1)
    best_k: Array = learned()
    centre: Array = learned("n_features")
    points: Array = learned("n_points", "n_features")
    labels: Array = learned("n_points")
    weights: Array = learned("n_points")

    uses_weights = True

    def tune(self, data: TrainingSet) -> Array:
        return self._search(data)[1]

    def fit(self, data: TrainingSet) -> None:
        self.tune_and_fit(data)

    def tune_and_fit(self, data: TrainingSet) -> Array:
        k, scores = self._search(data)
        values = data.block.values
        self.best_k, self.centre = np.array(k), values.mean(axis=0)
        self.points, self.labels, self.weights = values - self.centre, data.labels, data.weights()
        return scores

    def scores(self, features: Array) -> Array:
        distances = squared_distances(features - self.centre, self.points)
        return _votes(distances, self.labels, self.weights, int(self.best_k))

    def chosen(self) -> dict[str, int]:
        return {"k": int(self.best_k)}

    def set_state(self, state: Mapping[str, Array]) -> None:
        # Model files of format 1 have no weights, because a row's class alone decided its weight.
        super().set_state({"weights": class_weights(state["labels"]), **state})

    def _search(self, data: TrainingSet) -> tuple[int, Array]:
        """Return the k with the best cross-validated balanced accuracy, and its scores."""
        rows = data.tuning_rows
        labels, weights = data.labels[rows], data.weights(rows)
        distances = data.block.squared_distances(rows, data.jobs)
        scores = {k: np.empty((len(rows), data.n_classes)) for k in self._ks(labels)}
        for kept, held_out in data.splits():
            fold, voting = distances[held_out][:, kept], data.weights(rows[kept])
            for k in scores:
                scores[k][held_out] = _votes(fold, labels[kept], voting, k)

        def merit(k: int) -> float:
            return balanced_accuracy(labels, scores[k].argmax(axis=1), weights)

        best = max(scores, key=merit)
        return best, scores[best]

    def _ks(self, labels: Array) -> list[int]:
        """Return the values of k to try. A rare class needs more voters to be among them."""
        if self.k:
            return [self.k]
        counts = np.bincount(labels)
        rarity = round(counts.mean() / counts.min())
        return sorted({*_KS, *(k * rarity for k in _KS if k * rarity < len(labels))})


def _votes(distances: Array, labels: Array, weights: Array, k: int) -> Array:
    """Return each class's share of the votes."""
    nearest = np.argpartition(distances, min(k, len(labels)) - 1, axis=1)[:, :k]
    lengths = np.sqrt(np.take_along_axis(distances, nearest, axis=1))
    # Softened by the neighbours' own mean distance, so that an exact match has a finite say.
    says = weights[nearest] / (lengths + lengths.mean(axis=1, keepdims=True) + 1e-12)
    votes = np.zeros((len(distances), labels.max() + 1))
    np.add.at(votes, (np.arange(len(distances))[:, None], labels[nearest]), says)
    return np.asarray(votes / votes.sum(axis=1, keepdims=True))
