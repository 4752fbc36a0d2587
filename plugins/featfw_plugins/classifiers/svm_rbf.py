"""An SVM with the Gaussian kernel."""

from collections.abc import Sequence

import numpy as np

from featfw import Array, TrainingSet, learned, squared_distances
from featfw_plugins.maths.gaussian_kernel import GaussianSvm, gaussian
from featfw_plugins.maths.kernel_svm import SupportVectorSvm
from featfw_plugins.maths.one_vs_one import Machines

_GAMMA_MULTIPLES = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4)
_CS = 4.0 ** np.arange(-1, 4) * 2


class RbfSvm(GaussianSvm, SupportVectorSvm):
    """LIBSVM, one-vs-one, with C and γ chosen by cross-validated balanced accuracy."""

    norms: Array = learned()

    source = "Chang and Lin 2011 (LIBSVM)"

    def pairwise(self, data: TrainingSet, rows: Array) -> Array:
        return data.block.squared_distances(rows, data.jobs)

    def kernel(self, pairwise: Array, gamma: float) -> Array:
        return gaussian(pairwise, gamma)

    def grids(self, pairwise: Array) -> tuple[Sequence[float], Sequence[float]]:
        return self.gamma_grid(float(pairwise.mean(dtype=float)), _GAMMA_MULTIPLES), self.c_grid(
            _CS
        )

    def keep(self, data: TrainingSet, machines: Machines, gamma: float) -> None:
        super().keep(data, machines, gamma)
        self.best_gamma, self.centre = np.array(gamma), self.vectors.mean(axis=0)
        self.vectors -= self.centre
        self.norms = np.einsum("ij,ij->i", self.vectors, self.vectors)

    def kernel_to_vectors(self, features: Array) -> Array:
        distances = squared_distances(features - self.centre, self.vectors, self.norms)
        return gaussian(distances, float(self.best_gamma))
