"""The parameters that every SVM has."""

from abc import abstractmethod
from typing import Literal

import numpy as np

from featfw import Array, Classifier, TrainingSet, learned, param
from featfw_plugins.classifiers.svm.search import FULL_CS

ROWS_HELP = "The most rows in one kernel matrix; more are dealt into parts whose SVMs are averaged"
GAMMA_HELP = "The Gaussian kernel's γ; auto searches for it"


class Svm(Classifier):
    """An SVM searches for its settings whenever it is fitted, so none outlives its data."""

    c: float | None = param(None, "The penalty C; auto searches", minimum=1e-12, maximum=1e12)
    grid: Literal["scaled", "full"] = param(
        "scaled", "A short grid scaled to the data, or LIBSVM's C = 2^-5…2^15, γ = 2^-15…2^3"
    )
    best_c: Array = learned()
    bias: Array = learned()

    uses_weights = True

    @abstractmethod
    def tune_and_fit(self, data: TrainingSet) -> Array:
        """Search, train with the best settings, and return their cross-validated scores."""

    def tune(self, data: TrainingSet) -> Array:
        return self.clone().tune_and_fit(data)

    def fit(self, data: TrainingSet) -> None:
        self.tune_and_fit(data)

    def check_shapes(self, **known: int) -> None:
        super().check_shapes(**known)
        classes = known.get("n_classes", len(self.bias))
        if self.bias.shape not in ((classes,), (classes, classes)):
            raise ValueError(f"bias of {self.name} has no value for each class or pair of classes")

    def record(self, c: float, converged: bool = True) -> None:
        """Keep the chosen C, and a warning if the solver did not finish with it."""
        self.best_c, self.warning = np.array(c), ""
        if not converged:
            self.warning = (
                f"did not converge with C = {c:g}, and stopped at its limit of iterations. "
                "Give a smaller c, or scale the features."
            )

    def chosen(self) -> dict[str, float]:
        return {"c": float(self.best_c)}

    def cs(self, scaled: Array) -> list[float]:
        """Return the values of C to try, given those of the scaled grid."""
        return [self.c] if self.c else list((FULL_CS if self.grid == "full" else scaled).tolist())
