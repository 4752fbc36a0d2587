"""Tuning and training LIBSVM on kernels that are computed once, for any kernel."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from featfw import Array, TrainingSet, learned, param
from featfw_plugins.maths.one_vs_one import Machines, kernel_scores, solve
from featfw_plugins.maths.search import Path, Svm, search


class KernelSvm(Svm):
    """A one-vs-one SVM. A subclass says how to compare rows, and what to keep of the solution."""

    rows: int = param(
        8000,
        "The most rows in one kernel matrix; more are dealt into parts whose SVMs are averaged",
        minimum=100,
    )
    bias: Array = learned()

    @abstractmethod
    def pairwise(self, data: TrainingSet, rows: Array) -> Array:
        """Return the part of the kernel among `rows` that does not depend on γ."""

    def kernel(self, pairwise: Array, gamma: float) -> Array:
        """Return the kernel."""
        return pairwise

    def grids(self, pairwise: Array) -> tuple[Sequence[float], Sequence[float]]:
        """Return the values of γ and of C to try. By default C scales with the kernel's spread."""
        spread = float(pairwise.diagonal().mean(dtype=float) - pairwise.mean(dtype=float))
        return [0.0], self.c_grid(2.0 ** np.arange(-3, 10, 1.5) / (spread if spread > 0 else 1))

    @abstractmethod
    def keep(self, data: TrainingSet, machines: Machines, gamma: float) -> None:
        """Set the other `learned` fields."""

    def tune(self, data: TrainingSet) -> Array:
        labels = data.labels[data.tuning_rows]
        pairwise = self.pairwise(data, data.tuning_rows)
        gammas, cs = self.grids(pairwise)
        bounded = self.c is None and self.grid == "scaled"

        def path_for(gamma: float) -> Path:
            kernel = self.kernel(pairwise, gamma)

            def path(kept: Array, held_out: Array) -> Iterator[Array]:
                columns = kernel.take(kept, axis=1)
                tested = columns[held_out]
                for m in solve(columns[kept], labels[kept], cs, bounded):
                    yield kernel_scores(tested[:, m.support], m.labels, m.alphas, m.bias)

            return path

        choice = search(data, gammas, cs, path_for)
        self._tuned = choice.gamma, choice.c, data, pairwise
        return choice.scores

    def fit(self, data: TrainingSet) -> None:
        if "_tuned" not in vars(self):
            self.tune(data)
        gamma, c, tuned_on, tuning_pairwise = vars(self).pop("_tuned")
        parts = _deal(data.labels, math.ceil(len(data.labels) / self.rows), data.seed)
        alphas = np.zeros((len(data.labels), data.n_classes), np.float32)
        self.best_c, self.bias = np.array(c), np.zeros((data.n_classes, data.n_classes))
        for rows in parts:
            reusable = tuned_on is data and np.array_equal(rows, data.tuning_rows)
            kernel = self.kernel(tuning_pairwise if reusable else self.pairwise(data, rows), gamma)
            machines = next(solve(kernel, data.labels[rows], [c], bounded=False))
            alphas[rows[machines.support]] += machines.alphas / len(parts)
            self.bias += machines.bias / len(parts)
        support = np.flatnonzero(alphas.any(axis=1))
        support = support[np.argsort(data.labels[support], kind="stable")]
        self.keep(data, Machines(support, data.labels[support], alphas[support], self.bias), gamma)


class SupportVectorSvm(KernelSvm):
    """A kernel SVM that predicts from its support vectors."""

    vectors: Array = learned()
    labels: Array = learned()
    alphas: Array = learned()

    @abstractmethod
    def kernel_to_vectors(self, features: Array) -> Array:
        """Return the kernel between each row and each support vector."""

    def keep(self, data: TrainingSet, machines: Machines, gamma: float) -> None:
        self.vectors = data.block.take(machines.support)
        self.labels, self.alphas = machines.labels, machines.alphas

    def scores(self, features: Array) -> Array:
        kernel = self.kernel_to_vectors(np.asarray(features, np.float32))
        return kernel_scores(kernel, self.labels, self.alphas, self.bias)


def _deal(labels: Array, count: int, seed: int) -> list[Array]:
    """Deal rows into stratified parts. A class with fewer rows than parts repeats some."""
    order = np.random.default_rng(seed).permutation(len(labels))
    classes = [order[labels[order] == label] for label in np.unique(labels)]
    dealt = np.concatenate([np.resize(rows, max(len(rows), count)) for rows in classes])
    return [np.sort(dealt[part::count]) for part in range(count)]
