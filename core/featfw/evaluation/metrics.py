"""How well probabilities match the true classes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from featfw.support.arrays import Array
from featfw.support.balance import balanced_accuracy, class_weights

_Z_95 = 1.959964
FOLD_VARIANCE = 1.4
"""The variance of an accuracy over folds, as a multiple of that over as many independent photos.

The folds' models share most of their training photos, so their errors go together. No formula gives
the excess (Bengio and Grandvalet 2004); `benchmarks/intervals.py` shows what this value achieves.
"""
SITE_FOLD_VARIANCE = 2
"""The same for the variance between sites.

How two sites differ counts twice over folds, since each is tested by a model of the other.
"""
_RELIABILITY_BINS = 10


@dataclass(frozen=True)
class Scores:
    """The true classes of the test images, and a model's probabilities for them.

    Attributes:
        groups: Images with the same number are not independent evidence.
        copies: If the groups are sites or the like, the numbers that only copies share.
        from_folds: Whether the probabilities come from the models of several folds.
        repeats: How many times the rows go through all the photos.
    """

    labels: Array
    probabilities: Array
    groups: Array | None = None
    copies: Array | None = None
    from_folds: bool = False
    repeats: int = 1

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
        """Wilson's 95% interval for the accuracy, over `evidence` photos."""
        share, slack = self.accuracy, _Z_95**2 / self.evidence
        centre, radius = share + slack / 2, math.sqrt(slack * share * (1 - share) + slack**2 / 4)
        return max(0.0, (centre - radius) / (1 + slack)), min(1.0, (centre + radius) / (1 + slack))

    @property
    def evidence(self) -> float:
        """How many independent photos would tell the accuracy as precisely.

        Copies are right or wrong together, so their group counts once. The photos of a site are
        only partly alike, and count by how much the sites' accuracies differ; a few sites tell
        that badly, for which Student's t allows (Korn and Graubard 1998). The count stays between
        that of the sites and that of the copies' groups.
        """
        groups = np.arange(len(self.labels)) if self.groups is None else self.groups
        per_fold = FOLD_VARIANCE if self.from_folds else 1
        group_count = _effective_count(groups)
        if self.copies is None or not np.ptp(groups) or self.accuracy in (0, 1):
            return group_count / per_fold
        from scipy.special import stdtrit

        most, spread = _effective_count(self.copies) / per_fold, self.accuracy * (1 - self.accuracy)
        variance = jackknife_variance(self.labels == self.predicted, groups)
        variance = max(variance * (SITE_FOLD_VARIANCE if self.from_folds else 1), spread / most)
        for_few_sites = float(stdtrit(max(1, group_count - 1), 0.975) / _Z_95) ** 2
        return min(most, max(group_count / per_fold, spread / variance / for_few_sites))

    @property
    def photos(self) -> int:
        """The number of photos. Each has a row for every repeat."""
        return len(self.labels) // self.repeats

    @property
    def per_photo(self) -> Scores:
        """One row for each photo, with its mean probabilities over the repeats."""
        means = self.probabilities.reshape(self.repeats, self.photos, -1).mean(axis=0)
        return Scores(self.labels[: self.photos], means)

    @property
    def least_believable(self) -> Array:
        """The rows, by the rising probability of their own label."""
        return np.argsort(
            self.probabilities[np.arange(len(self.labels)), self.labels], kind="stable"
        )

    @property
    def balanced_accuracy(self) -> float:
        """The mean of the per-class accuracies."""
        return balanced_accuracy(self.labels, self.predicted)

    @cached_property
    def per_class(self) -> list[float | None]:
        """Each class's accuracy, or None if it has no test image."""
        return _shares(self.confusion.diagonal(), self.confusion.sum(axis=1))

    @cached_property
    def precisions(self) -> list[float | None]:
        """The share of each class's answers that were right, or None if it was never the answer."""
        return _shares(self.confusion.diagonal(), self.confusion.sum(axis=0))

    @cached_property
    def f1s(self) -> list[float | None]:
        """The harmonic mean of each class's precision and recall, which `per_class` holds."""
        counts = self.confusion
        return _shares(2 * counts.diagonal(), counts.sum(axis=0) + counts.sum(axis=1))

    @property
    def reliability(self) -> list[dict[str, float]]:
        """For each range of the answers' probability: its mean, the share right, and the images.

        Every class weighs the same, as the probabilities assume.
        """
        stated, weights = self.probabilities.max(axis=1), class_weights(self.labels)
        bins = np.minimum(stated * _RELIABILITY_BINS, _RELIABILITY_BINS - 1).astype(int)
        right = self.labels == self.predicted
        return [
            {
                "probability": float(np.average(stated[rows], weights=weights[rows])),
                "accuracy": float(np.average(right[rows], weights=weights[rows])),
                "images": int(rows.sum()),
            }
            for rows in (bins == each for each in np.unique(bins))
        ]

    @property
    def spread(self) -> float:
        """The population standard deviation of the per-class accuracies."""
        return float(np.std([accuracy for accuracy in self.per_class if accuracy is not None]))

    @cached_property
    def roc_curves(self) -> dict[int, tuple[Array, Array]]:
        """The false and true positive rates of each tested class against the rest."""
        tested = np.unique(self.labels).tolist()
        return {
            label: _roc_curve(self.labels == label, self.probabilities[:, label])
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
            "per_class_precision": dict(zip(classes, self.precisions, strict=True)),
            "per_class_recall": dict(zip(classes, self.per_class, strict=True)),
            "per_class_f1": dict(zip(classes, self.f1s, strict=True)),
            "per_class_spread": self.spread,
            "auc": self.auc,
            "confusion": self.confusion.tolist(),
            "reliability": self.reliability,
        }


def _effective_count(groups: Array) -> float:
    """Return the number of groups; or less, where they are of unequal size (Kish 1965)."""
    shares = np.bincount(groups) / len(groups)
    return 1 / float(shares @ shares)


def jackknife_variance(values: Array, groups: Array) -> float:
    """Return the variance of the values' mean, from how it moves as each group is left out."""
    sizes = np.bincount(groups)
    moves = np.bincount(groups, values - values.mean()) / (len(values) - sizes)
    return float(moves @ moves * (1 - 1 / np.count_nonzero(sizes)))


def _roc_curve(is_positive: Array, scores: Array) -> tuple[Array, Array]:
    """Return the curve's corners. Importing scikit-learn for this would cost a second."""
    _, ranks = np.unique(-scores, return_inverse=True)
    steps = np.array([np.bincount(ranks, ~is_positive), np.bincount(ranks, is_positive)])
    is_corner = np.append(np.diff(steps).any(axis=0), True)
    false, true = np.c_[[0, 0], steps.cumsum(axis=1)[:, is_corner]]
    return false / false[-1], true / true[-1]


def _shares(parts: Array, wholes: Array) -> list[float | None]:
    return [
        float(part / whole) if whole else None for part, whole in zip(parts, wholes, strict=True)
    ]


def paired_p_value(first: Scores, second: Scores) -> float:
    """Return the two-sided p-value that two sets of predictions have equal balanced accuracy.

    With equal classes this is McNemar's exact test. Otherwise each disagreement carries its class's
    weight, and their number is Kish's effective sample size. A group is one disagreement at most.
    """
    from scipy.special import betainc

    labels = first.labels
    right = (first.predicted == labels).astype(int) - (second.predicted == labels)
    gains = class_weights(labels) * right
    if first.groups is not None:
        gains = np.bincount(first.groups, gains).round(12)
    if not gains.any():
        return 1.0
    count = abs(gains).sum() ** 2 / (gains**2).sum() / (FOLD_VARIANCE if first.from_folds else 1)
    fewer = count * (1 - abs(gains.sum()) / abs(gains).sum()) / 2
    return min(1.0, 2 * float(betainc(count - fewer, fewer + 1, 0.5)))
