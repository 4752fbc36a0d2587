"""The cross-validated search over γ and C that every SVM uses."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from featfw import Array, TrainingSet, balanced_accuracy, ordered_map

FULL_CS = 2.0 ** np.arange(-5, 16, 2)
FULL_GAMMAS = 2.0 ** np.arange(-15, 4, 2)
EVERY_GAMMA = slice(None)

_SEARCH_BYTES = 600 * 10**6  # However many threads there are, their walks together fit in this.
# A smaller search spends its time in Python, where threads only hold one another up.
_LEAST_ROWS_FOR_THREADS = 300


class Step(NamedTuple):
    """One fold's held-out scores for one C."""

    scores: Array
    converged: bool = True


class Choice(NamedTuple):
    """A setting, and its cross-validated scores."""

    gamma: float
    c: float
    scores: Array


type Walk = Callable[[float, Array, Array], list[Step]]
"""Takes γ and the positions to fit on and to hold out, and returns a step for each rising C.

It may end early: on a step that did not converge, or on one that a larger C would not change.
"""


def search(
    data: TrainingSet,
    gammas: Sequence[float],
    cs: Sequence[float],
    walk: Walk,
    bytes_per_walk: int,
    first_pass: slice = EVERY_GAMMA,
) -> Choice:
    """Return the setting with the best balanced accuracy; among equals, the least hinge loss.

    It tries the `first_pass` of the rising `gammas`, and then each neighbour of the best so far,
    until that one has no untried neighbour left.
    """
    labels, weights = data.labels[data.tuning_rows], data.weights(data.tuning_rows)
    threads = data.jobs if len(labels) >= _LEAST_ROWS_FOR_THREADS else 1
    jobs = max(1, min(threads, _SEARCH_BYTES // bytes_per_walk))

    def merit(choice: Choice) -> tuple[float, float]:
        scores = _levelled(choice.scores, labels, weights)
        hinge = np.maximum(1 - choice.scores[np.arange(len(labels)), labels], 0)
        accuracy = balanced_accuracy(labels, scores.argmax(axis=1), weights)
        return round(accuracy, 12), -float(hinge @ weights)

    tried = list(gammas[first_pass])
    best = max(_candidates(data, tried, cs, walk, jobs), key=merit)
    while untried := [gamma for gamma in _around(best.gamma, gammas) if gamma not in tried]:
        tried += untried
        best = max(chain([best], _candidates(data, untried, cs, walk, jobs)), key=merit)
    return best


def _around(gamma: float, gammas: Sequence[float]) -> Sequence[float]:
    """Return one value of the grid with its neighbours."""
    place = gammas.index(gamma)
    return gammas[max(0, place - 1) : place + 2]


def _levelled(scores: Array, labels: Array, weights: Array) -> Array:
    """Take out most of the scores' lean towards large classes, as the model's calibration will.

    Otherwise the search would prefer a setting that leans little to one that separates well.
    """
    counts = np.bincount(labels)
    lean = weights @ scores / len(labels)
    return np.asarray(scores - (1 - counts.min() / counts.max()) * lean)


def _candidates(
    data: TrainingSet, gammas: Sequence[float], cs: Sequence[float], walk: Walk, jobs: int
) -> Iterator[Choice]:
    """Yield each γ's smallest C, and the larger ones at which every fold converged."""

    def walk_fold(task: tuple[float, tuple[Array, Array]]) -> list[Step]:
        gamma, (kept, held_out) = task
        return walk(gamma, kept, held_out)

    splits = data.splits()
    walks = ordered_map(walk_fold, product(gammas, splits), jobs)
    for gamma in gammas:
        folds = [next(walks) for _ in splits]
        for index in range(max(map(len, folds))):
            steps = [fold[min(index, len(fold) - 1)] for fold in folds]
            if index and not all(step.converged for step in steps):
                break
            scores = np.empty((len(data.tuning_rows), data.n_classes))
            for (_, held_out), step in zip(splits, steps, strict=True):
                scores[held_out] = step.scores
            yield Choice(gamma, cs[index], scores)
