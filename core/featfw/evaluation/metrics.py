"""How well probabilities match the true classes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from featfw.support.arrays import Array
from featfw.support.balance import balanced_accuracy, class_weights

_Z_95 = 1.959964


@dataclass(frozen=True)
class Scores:
    """The true classes of the test images, and a model's probabilities for them.

    Images with the same number in `groups` are copies, and so not independent evidence.
    """

    labels: Array
    probabilities: Array
    groups: Array | None = None

    @cached_property
    def predicted(self) -> Array:
        """The most probable class of each image."""
        return np.asarray(self.probabilities.argmax(axis=1))

    @cached_property
    def confusion(self) -> Array:
        """Counts, by true class down and predicted class across."""
        classes = self.probabilities.shape[1]
        cells = np.bincount(self.labels * classes + self.predicted, minlength=classes**2)
        return cells.reshape(classes, classes)

    @property
    def accuracy(self) -> float:
        """The share of images that got their true class."""
        return float(np.mean(self.labels == self.predicted))

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy, counting groups.

        A large group weighs more in the accuracy, so the count is Kish's effective sample size.
        """
        sizes = np.ones(len(self.labels)) if self.groups is None else np.bincount(self.groups)
        share, slack = self.accuracy, _Z_95**2 * float(sizes @ sizes) / len(self.labels) ** 2
        centre, radius = share + slack / 2, math.sqrt(slack * share * (1 - share) + slack**2 / 4)
        return max(0.0, (centre - radius) / (1 + slack)), min(1.0, (centre + radius) / (1 + slack))

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the per-class accuracies."""
        return balanced_accuracy(self.labels, self.predicted)

    @cached_property
    def per_class(self) -> list[float | None]:
        """Each class's accuracy, or None if it has no test image."""
        rows = enumerate(self.confusion)
        return [float(row[label] / row.sum()) if row.any() else None for label, row in rows]

    @property
    def spread(self) -> float:
        """The population standard deviation of the per-class accuracies."""
        return float(np.std([accuracy for accuracy in self.per_class if accuracy is not None]))

    @cached_property
    def roc_curves(self) -> dict[int, tuple[Array, Array]]:
        """The false and true positive rates of each tested class against the rest."""
        from sklearn.metrics import roc_curve

        tested = np.unique(self.labels).tolist()
        return {
            label: roc_curve(self.labels == label, self.probabilities[:, label])[:2]
            for label in (tested if len(tested) > 1 else ())
        }

    @property
    def class_aucs(self) -> dict[int, float]:
        """The area under each of `roc_curves`."""
        return {label: float(np.trapezoid(y, x)) for label, (x, y) in self.roc_curves.items()}

    @property
    def auc(self) -> float | None:
        """The mean of `class_aucs`, or None if only one class was tested."""
        return float(np.mean(list(self.class_aucs.values()))) if self.roc_curves else None

    def to_json(self, classes: list[str]) -> dict[str, Any]:
        """Return every figure."""
        return {
            "accuracy": self.accuracy,
            "accuracy_interval": list(self.interval),
            "balanced_accuracy": self.balanced_accuracy,
            "per_class_accuracy": dict(zip(classes, self.per_class, strict=True)),
            "per_class_spread": self.spread,
            "auc": self.auc,
            "confusion": self.confusion.tolist(),
        }


def paired_p_value(
    labels: Array, first: Array, second: Array, groups: Array | None = None
) -> float:
    """Return the two-sided p-value that two sets of predictions have equal balanced accuracy.

    With equal classes this is McNemar's exact test. Otherwise each disagreement carries its class's
    weight, and their number is Kish's effective sample size. A group is one disagreement at most.
    """
    from scipy.special import betainc

    gains = class_weights(labels) * ((first == labels).astype(int) - (second == labels))
    if groups is not None:
        gains = np.bincount(groups, gains).round(12)
    if not gains.any():
        return 1.0
    count = abs(gains).sum() ** 2 / (gains**2).sum()
    fewer = count * (1 - abs(gains.sum()) / abs(gains).sum()) / 2
    return min(1.0, 2 * float(betainc(count - fewer, fewer + 1, 0.5)))
