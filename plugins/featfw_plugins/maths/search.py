"""The cross-validated search over γ and C that every SVM uses."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from featfw import (
    Array,
    Classifier,
    TrainingSet,
    balanced_accuracy,
    class_weights,
    learned,
    ordered_map,
    param,
)

FULL_CS = 2.0 ** np.arange(-5, 16, 2)
FULL_GAMMAS = 2.0 ** np.arange(-15, 4, 2)

Path: TypeAlias = Callable[[Array, Array], Iterator[Array]]
"""Takes the positions to fit on and to hold out, and yields held-out scores for each C in turn.
It stops early if a larger C would change nothing."""


class Choice(NamedTuple):
    """The best setting, and its cross-validated scores."""

    gamma: float
    c: float
    scores: Array


class Svm(Classifier):
    """The parameters of every SVM."""

    c: float | None = param(None, "The penalty C; auto searches", minimum=1e-12, maximum=1e12)
    grid: Literal["scaled", "full"] = param(
        "scaled", "A short grid scaled to the data, or LIBSVM's C = 2^-5…2^15, γ = 2^-15…2^3"
    )
    best_c: Array = learned()

    def c_grid(self, scaled: Array) -> Sequence[float]:
        """Return the values of C to try, given those for the scaled grid."""
        return [self.c] if self.c else (FULL_CS if self.grid == "full" else scaled).tolist()

    def chosen(self) -> dict[str, float]:
        return {"c": float(self.best_c)}


def search(
    data: TrainingSet,
    gammas: Sequence[float],
    cs: Sequence[float],
    path_for: Callable[[float], Path],
) -> Choice:
    """Return the setting with the best balanced accuracy; among equals, the least hinge loss."""
    labels, splits = data.labels[data.tuning_rows], data.splits()

    def tasks() -> Iterator[tuple[Path, tuple[Array, Array]]]:
        for gamma in gammas:
            path = path_for(gamma)
            yield from ((path, split) for split in splits)

    def candidates() -> Iterator[Choice]:
        walks = ordered_map(lambda task: list(task[0](*task[1])), tasks(), data.jobs)
        for gamma in gammas:
            folds = [next(walks) for _ in splits]
            for step in range(max(map(len, folds))):
                scores = np.empty((len(labels), data.n_classes))
                for (_, held_out), walk in zip(splits, folds, strict=True):
                    scores[held_out] = walk[min(step, len(walk) - 1)]
                yield Choice(gamma, cs[step], scores)

    def merit(choice: Choice) -> tuple[float, float]:
        hinge = np.maximum(1 - choice.scores[np.arange(len(labels)), labels], 0)
        accuracy = balanced_accuracy(labels, choice.scores.argmax(axis=1))
        return round(accuracy, 12), -float(hinge @ class_weights(labels))

    return max(candidates(), key=merit)
