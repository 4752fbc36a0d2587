"""Any classifier of scikit-learn's, in the place of a plugin."""

from typing import Any, Self

import numpy as np

from featfw.interfaces.kinds import Classifier
from featfw.interfaces.plugin import Plugin
from featfw.interfaces.training_set import TrainingSet
from featfw.support.arrays import Array

_LEAST_PROBABILITY = 1e-3


def is_estimator(candidate: object) -> bool:
    """Return whether something is a classifier in scikit-learn's manner, and no plugin."""
    has_methods = all(hasattr(candidate, name) for name in ("fit", "predict", "get_params"))
    return has_methods and not isinstance(candidate, Plugin | type)


class ScikitClassifier(Classifier):
    """Fits a clone of an estimator on each fold. Its state is no arrays, so it cannot be saved."""

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """Return the plugin for an estimator, which is left as it is."""
        from sklearn.base import clone

        plugin = cls()
        plugin._estimator, plugin.name = clone(estimator), " ".join(repr(estimator).split())
        return plugin

    def __post_init__(self) -> None:
        super().__post_init__()
        self._estimator: Any = None
        self._fitted: Any = None

    def clone(self) -> Self:
        return self.of(self._estimator)

    def fit(self, data: TrainingSet) -> None:
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter

        estimator = clone(self._estimator)
        settings = estimator.get_params()
        unseeded = [k for k, v in settings.items() if k.endswith("random_state") and v is None]
        estimator.set_params(**dict.fromkeys(unseeded, data.seed))
        # Every class counts alike, as with featfw's own, unless the user has weighed them.
        weighs = has_fit_parameter(estimator, "sample_weight") and not settings.get("class_weight")
        weights = {"sample_weight": data.weights()} if weighs else {}
        self._fitted = estimator.fit(data.block.values, data.labels, **weights)

    def scores(self, features: Array) -> Array:
        if hasattr(self._fitted, "decision_function"):
            scores = np.asarray(self._fitted.decision_function(features))
            return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        if hasattr(self._fitted, "predict_proba"):
            return np.asarray(np.log(self._fitted.predict_proba(features) + _LEAST_PROBABILITY))
        return np.asarray(self._fitted.predict(features)[:, None] == self._fitted.classes_, float)
