"""Nearest neighbours."""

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
    centre: Array = learned()
    points: Array = learned()
    labels: Array = learned()

    def tune(self, data: TrainingSet) -> Array:
        labels = data.labels[data.tuning_rows]
        distances = data.block.squared_distances(data.tuning_rows, data.jobs)
        candidates = {
            k: np.empty((len(labels), data.n_classes)) for k in ([self.k] if self.k else _KS)
        }
        for kept, held_out in data.splits():
            fold = distances[held_out][:, kept]
            for k, scores in candidates.items():
                scores[held_out] = _votes(fold, labels[kept], k)
        best = max(
            candidates, key=lambda k: balanced_accuracy(labels, candidates[k].argmax(axis=1))
        )
        self.best_k = np.array(best)
        return candidates[best]

    def fit(self, data: TrainingSet) -> None:
        if "best_k" not in vars(self):
            self.tune(data)
        values = data.block.values
        self.centre = values.mean(axis=0)
        self.points, self.labels = values - self.centre, data.labels

    def scores(self, features: Array) -> Array:
        distances = squared_distances(features - self.centre, self.points)
        return _votes(distances, self.labels, int(self.best_k))

    def chosen(self) -> dict[str, int]:
        return {"k": int(self.best_k)}


def _votes(distances: Array, labels: Array, k: int) -> Array:
    """Return each class's share of the votes."""
    nearest = np.argpartition(distances, min(k, len(labels)) - 1, axis=1)[:, :k]
    lengths = np.sqrt(np.take_along_axis(distances, nearest, axis=1))
    # Softened by the neighbours' own mean distance, so that an exact match has a finite say.
    weights = class_weights(labels)[nearest] / (
        lengths + lengths.mean(axis=1, keepdims=True) + 1e-12
    )
    votes = np.zeros((len(distances), labels.max() + 1))
    np.add.at(votes, (np.arange(len(distances))[:, None], labels[nearest]), weights)
    return np.asarray(votes / votes.sum(axis=1, keepdims=True))
