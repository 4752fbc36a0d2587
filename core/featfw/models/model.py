"""A trained pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featfw.extraction.job import Job
from featfw.models.calibration import Calibration
from featfw.plugin.base import Plugin
from featfw.plugin.blocks import Block
from featfw.plugin.interfaces import Classifier, Descriptor, Fusion, Scaler
from featfw.support.arrays import Array
from featfw.support.threads import ordered_map, serial_blas

PREDICTION_ROWS = 256
"""Rows scored at once. Fixed, so that rounding does not depend on the threads."""


@dataclass(frozen=True)
class Model:
    """Everything that turns an image into class probabilities.

    Attributes:
        classifiers: One for each block that the fusion returns.
        cv_accuracy: The cross-validated balanced accuracy on the training images.
    """

    descriptors: tuple[Descriptor, ...]
    scalers: tuple[Scaler, ...]
    fusion: Fusion
    classifiers: tuple[Classifier, ...]
    max_side: int
    classes: list[Any]
    calibration: Calibration
    cv_accuracy: float
    n_train: int

    @property
    def job(self) -> Job:
        """The extraction that this model's features come from."""
        return Job(self.descriptors, self.max_side)

    @property
    def dimensions(self) -> int:
        """The number of features."""
        return sum(descriptor.length for descriptor in self.descriptors)

    @property
    def chosen(self) -> list[dict[str, Any]]:
        """What each classifier chose by cross-validation."""
        return [classifier.chosen() for classifier in self.classifiers]

    def probabilities(self, blocks: Sequence[Array], jobs: int = 1) -> Array:
        """Return each class's probability, from one matrix of raw features for each descriptor."""

        def score(start: int) -> Array:
            return self._scores([block[start : start + PREDICTION_ROWS] for block in blocks])

        with serial_blas:
            scores = list(ordered_map(score, range(0, len(blocks[0]), PREDICTION_ROWS), jobs))
        if not scores:
            return np.empty((0, len(self.classes)))
        return self.calibration.probabilities(np.concatenate(scores))

    def _scores(self, blocks: Sequence[Array]) -> Array:
        scaled = [Block(scale(s, block)) for s, block in zip(self.scalers, blocks, strict=True)]
        with self.fusion.blamed("to fuse the features"):
            fused = [block.values for block in self.fusion.fuse(scaled)]
        return merged_scores(self.fusion, self.classifiers, fused, len(self.classes))


def merged_scores(
    fusion: Fusion, classifiers: Sequence[Classifier], fused: Sequence[Array], n_classes: int
) -> Array:
    """Let each classifier score its own fused features, and merge the scores."""
    scores, shape = [], (len(fused[0]), n_classes)
    for classifier, features in zip(classifiers, fused, strict=True):
        with classifier.blamed("to score the features"):
            scores.append(checked(classifier, classifier.scores(features), shape))
    with fusion.blamed("to merge the scores"):
        return checked(fusion, fusion.merge(scores), shape).astype(np.float64)


def scale(scaler: Scaler, features: Array) -> Array:
    """Apply a fitted scaler."""
    with scaler.blamed("to scale the features"):
        return checked(scaler, scaler.transform(read_only(features)), features.shape)


def read_only(features: Array) -> Array:
    """Return a view that a plugin cannot write through."""
    protected = features.view()
    protected.flags.writeable = False
    return protected


def checked(plugin: Plugin, result: Array, shape: tuple[int, ...]) -> Array:
    """Return a plugin's matrix if it is finite and has this shape."""
    result = np.asarray(result)
    if result.shape != shape:
        raise plugin.fault(f"returned the shape {result.shape} in place of {shape}.")
    if not np.isfinite(result).all():
        raise plugin.fault("returned a value that is not finite.")
    return result
