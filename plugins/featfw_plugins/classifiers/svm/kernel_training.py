"""Tuning and training an SVM on any kernel, with either solver."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from featfw import Array, TrainingSet
from featfw_plugins.classifiers.svm.machines import Machines, kernel_scores
from featfw_plugins.classifiers.svm.search import EVERY_GAMMA, Choice, Step, search

MOST_PAIRED_CLASSES = 100
"""With more classes there are too many pairs to give each its own machine."""

# With a large C and classes that overlap, LIBSVM all but stalls. These are iterations for each row.
_SEARCH_PATIENCE = 100
_TRAINING_PATIENCE = 500


class Solver(NamedTuple):
    """A function from a kernel matrix to `Machines`, and the type of matrix that it works on."""

    solve: Callable[[Array, Array, Array, float, int], Machines]
    dtype: type


def choose_solver(paired: bool) -> Solver:
    """Return LIBSVM, with a machine for each pair of classes, or else least squares."""
    if paired:
        from featfw_plugins.classifiers.svm import libsvm

        return Solver(libsvm.solve, np.float64)
    from featfw_plugins.classifiers.svm import least_squares

    return Solver(least_squares.solve, np.float32)


def usual_solver(data: TrainingSet) -> Solver:
    """Return LIBSVM, unless there are too many classes for it."""
    return choose_solver(paired=data.n_classes <= MOST_PAIRED_CLASSES)


@contextmanager
def _without_solver_warnings() -> Iterator[None]:
    """Hide scikit-learn's warnings, as of a solver that stopped early. `Machines` reports that.

    The filters belong to the whole process, so this goes around the threads and not within them.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=UserWarning, module=r"sklearn\.")
        yield


@_without_solver_warnings()
def search_kernel(
    data: TrainingSet,
    solver: Solver,
    pairs: Array,
    gammas: Sequence[float],
    cs: Sequence[float],
    kernel_of: Callable[[Array, float], Array] = lambda pairs, _: pairs,
    first_pass: slice = EVERY_GAMMA,
) -> Choice:
    """Cross-validate. `pairs` compares the tuning rows, and `kernel_of` applies γ to part of it."""
    rows = data.tuning_rows

    def walk(gamma: float, kept: Array, held_out: Array) -> list[Step]:
        columns = kernel_of(pairs.take(kept, axis=1), gamma)
        kernel: Array = columns[kept].astype(solver.dtype, copy=False)
        tested = columns[held_out]
        del columns
        labels, weights = data.labels[rows[kept]], data.weights(rows[kept])
        steps = []
        for c in cs:
            found = solver.solve(kernel, labels, weights, c, _SEARCH_PATIENCE)
            scores = kernel_scores(tested[:, found.support], found.labels, found.alphas, found.bias)
            steps.append(Step(scores, found.converged))
            if found.settled or not found.converged:
                break
        return steps

    return search(data, gammas, cs, walk, bytes_per_walk=4 * pairs.nbytes, first_pass=first_pass)


@_without_solver_warnings()
def train(
    data: TrainingSet,
    solver: Solver,
    kernel_among: Callable[[Array], Array],
    c: float,
    most_rows: int,
) -> Machines:
    """Train on every row. More than `most_rows` are dealt into parts, whose SVMs are averaged."""
    parts = _deal(data.labels, most_rows, data.seed)
    alphas = np.zeros((len(data.labels), data.n_classes), np.float32)
    biases, converged = [], True
    for rows in parts:
        kernel: Array = kernel_among(rows).astype(solver.dtype, copy=False)
        found = solver.solve(kernel, data.labels[rows], data.weights(rows), c, _TRAINING_PATIENCE)
        del kernel
        alphas[rows[found.support]] += found.alphas / len(parts)
        biases.append(found.bias)
        converged &= found.converged
    support = np.flatnonzero(alphas.any(axis=1))
    support = support[np.argsort(data.labels[support], kind="stable")]
    bias = np.mean(biases, axis=0)
    return Machines(support, data.labels[support], alphas[support], bias, converged)


def scaled_cs(kernel: Array) -> Array:
    """Return a grid of C for a kernel that has no γ, in units of the rows' spread under it."""
    spread = float(kernel.diagonal().mean(dtype=float) - kernel.mean(dtype=float))
    return np.asarray(2.0 ** np.arange(-3, 10, 1.5) / (spread if spread > 0 else 1))


def _deal(labels: Array, most_rows: int, seed: int) -> list[Array]:
    """Deal the rows into parts that each hold every class.

    A rare class is not thinned out: each part gets up to half of an even share of its rows.
    """
    order = np.random.default_rng(seed).permutation(len(labels))
    classes = [order[labels[order] == label] for label in np.unique(labels)]
    least = max(1, most_rows // (2 * len(classes)))

    def sizes(parts: int) -> list[int]:
        return [max(math.ceil(len(rows) / parts), min(len(rows), least)) for rows in classes]

    parts = math.ceil(len(labels) / most_rows)
    while sum(sizes(parts)) > most_rows + len(classes):
        parts += 1
    hands = [np.resize(r, (parts, n)) for r, n in zip(classes, sizes(parts), strict=True)]
    return list(np.sort(np.hstack(hands)))
