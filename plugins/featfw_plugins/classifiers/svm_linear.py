"""A linear SVM."""

import numpy as np

from featfw import Array, TrainingSet, learned
from featfw_plugins.maths.kernel_svm import KernelSvm
from featfw_plugins.maths.one_vs_one import Machines, worst_margins


class LinearSvm(KernelSvm):
    """LIBSVM, one-vs-one. A model keeps one weight vector for each pair of classes, and no rows."""

    weights: Array = learned()
    centre: Array = learned()

    source = "Chang and Lin 2011 (LIBSVM)"

    def pairwise(self, data: TrainingSet, rows: Array) -> Array:
        # Dot products about the centre, from the distances that pipelines share.
        offsets = data.block.take(rows) - _centre(data)
        halves = 0.5 * np.einsum("ij,ij->i", offsets, offsets)
        products = data.block.squared_distances(rows, data.jobs) * np.float32(-0.5)
        products += halves
        products += halves[:, None]
        return products

    def keep(self, data: TrainingSet, machines: Machines, gamma: float) -> None:
        self.centre = _centre(data)
        sums = []
        for label in range(data.n_classes):
            own = machines.labels == label
            sums.append(
                machines.alphas[own].T @ (data.block.take(machines.support[own]) - self.centre)
            )
        pairs = zip(*np.triu_indices(data.n_classes, 1), strict=True)
        self.weights = np.array([sums[i][j] - sums[j][i] for i, j in pairs])

    def scores(self, features: Array) -> Array:
        margins = np.zeros((len(features), *self.bias.shape))
        first, second = np.triu_indices(len(self.bias), 1)
        margins[:, first, second] = (features - self.centre) @ self.weights.T
        return worst_margins(margins - margins.transpose(0, 2, 1) + self.bias)


def _centre(data: TrainingSet) -> Array:
    return np.asarray(data.block.take(data.tuning_rows).mean(axis=0))
