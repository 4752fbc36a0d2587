"""The parameters that every SVM has, and the order of its work: search, then train."""

from abc import abstractmethod
from typing import Literal

import numpy as np

from featfw import Array, Classifier, TrainingSet, learned, param
from featfw_plugins.classifiers.svm.search import FULL_CS, Choice

ROWS_HELP = "The most rows in one kernel matrix; more are dealt into parts whose SVMs are averaged"


class Svm(Classifier):
    """`search` returns a choice of settings and keeps nothing; `train` takes that choice."""

    c: float | None = param(None, "The penalty C; auto searches", minimum=1e-12, maximum=1e12)
    grid: Literal["scaled", "full"] = param(
        "scaled", "A short grid scaled to the data, or LIBSVM's C = 2^-5…2^15, γ = 2^-15…2^3"
    )
    best_c: Array = learned()

    uses_weights = True

    @abstractmethod
    def search(self, data: TrainingSet) -> Choice:
        """Return the settings that cross-validate best."""

    @abstractmethod
    def train(self, data: TrainingSet, choice: Choice) -> bool:
        """Set the `learned` fields but for `best_c`, and return whether the solver converged."""

    def tune(self, data: TrainingSet) -> Array:
        return self.search(data).scores

    def fit(self, data: TrainingSet) -> None:
        self.tune_and_fit(data)

    def tune_and_fit(self, data: TrainingSet) -> Array:
        choice = self.search(data)
        self.best_c, self.warning = np.array(choice.c), ""
        if not self.train(data, choice):
            self.warning = (
                f"did not converge with C = {choice.c:g}, and stopped at its limit of iterations. "
                "Give a smaller c, or scale the features."
            )
        return choice.scores

    def chosen(self) -> dict[str, float]:
        return {"c": float(self.best_c)}

    def cs(self, scaled: Array) -> list[float]:
        """Return the values of C to try, given those of the scaled grid."""
        return [self.c] if self.c else list((FULL_CS if self.grid == "full" else scaled).tolist())
