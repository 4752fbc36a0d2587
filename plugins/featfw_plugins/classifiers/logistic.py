"""Logistic regression, fitted by scikit-learn and kept as a weight vector for each class."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np

from featfw import Array, Classifier, TrainingSet, balanced_accuracy, learned, param

# These are for features whose variances add up to 1, and are scaled to suit others.
_CS = (0.3, 3, 30, 300)
_MOST_ITERATIONS, _TOLERANCE = 500, 1e-3


class Logistic(Classifier):
    """Multinomial logistic regression with an L2 penalty."""

    c: float | None = param(None, "The inverse of the penalty; auto searches.", minimum=1e-9)
    best_c: Array = learned()
    centre: Array = learned("n_features")
    weights: Array = learned("n_features", "n_classes")
    intercepts: Array = learned("n_classes")

    uses_weights = True
    libraries = ("sklearn.linear_model",)

    def tune(self, data: TrainingSet) -> Array:
        return self._search(data)[1]

    def fit(self, data: TrainingSet) -> None:
        self._fit_with(self.c or self._search(data)[0], data)

    def tune_and_fit(self, data: TrainingSet) -> Array:
        c, scores = self._search(data)
        self._fit_with(c, data)
        return scores

    def scores(self, features: Array) -> Array:
        return np.asarray((features - self.centre) @ self.weights + self.intercepts)

    def chosen(self) -> dict[str, float]:
        return {"c": float(f"{self.best_c:.3g}")}

    def _fit_with(self, c: float, data: TrainingSet) -> None:
        self.best_c, self.centre = np.array(c), data.block.values.mean(axis=0, dtype=float)
        ((self.weights, self.intercepts),) = _path(data.block.values - self.centre, data, [c])

    def _search(self, data: TrainingSet) -> tuple[float, Array]:
        """Return the C with the best cross-validated balanced accuracy, and its scores."""
        rows = data.tuning_rows
        values = data.block.take(rows).astype(float)
        values -= values.mean(axis=0)
        cs = [self.c] if self.c else [c / (values.var(axis=0).sum() or 1) for c in _CS]
        scores = np.empty((len(cs), len(rows), data.n_classes))
        for kept, held_out in data.splits():
            fits = _path(values[kept], data.subset(rows[kept]), cs)
            for own, (weights, intercepts) in zip(scores, fits, strict=True):
                own[held_out] = values[held_out] @ weights + intercepts
        labels, shares = data.labels[rows], data.weights(rows)
        best = int(np.argmax([balanced_accuracy(labels, s.argmax(axis=1), shares) for s in scores]))
        return cs[best], scores[best]


def _path(centred: Array, data: TrainingSet, cs: Sequence[float]) -> Iterator[tuple[Array, Array]]:
    """Yield the weights and the intercepts for each C, each starting from those before."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    # The solver's tolerance is absolute, so it is given features of one size.
    size = np.sqrt(centred.var(axis=0).mean()) or 1
    model = LogisticRegression(max_iter=_MOST_ITERATIONS, tol=_TOLERANCE, warm_start=True)
    for c in cs:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.set_params(alpha=1 / (c * size**2)).fit(
                centred / size, data.labels, data.weights()
            )
        # With two classes there is one vector, which is shared out between them.
        signs = np.array([-0.5, 0.5]) if data.n_classes == 2 else 1
        yield model.coef_.T / size * signs, model.intercept_ * signs
