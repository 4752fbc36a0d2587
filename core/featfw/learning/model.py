"""A trained pipeline."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from featfw.features.describer import Describer
from featfw.features.keys import plugin_key
from featfw.interfaces.block import Block
from featfw.interfaces.kinds import Classifier, Descriptor, Fusion, Scaler
from featfw.interfaces.plugin import Plugin
from featfw.learning.calibration import Calibration
from featfw.learning.familiarity import Familiarity
from featfw.learning.pipeline import Pipeline
from featfw.support.arrays import Array, pieces, read_only
from featfw.support.threads import ordered_map, serial_blas

# A matrix product's rounding depends on its number of rows, so exactly this many are always scored
# at once. On some processors it also depends on a row's place among them, in the last digits.
_SCORED_ROWS = 32
_MOST_THREADS = 16


@dataclass(frozen=True)
class Model:
    """Everything that turns an image into class probabilities.

    Attributes:
        classifiers: One for each block that the fusion returns.
        cv_accuracy: The cross-validated balanced accuracy on the training images.
        familiarity: How photos compare with the training images; older models lack it.
        training_digests: The sorted `short_digests` of the training images; older models lack them.
        why_not_saved: The fault of a plugin that a model file would not bring back, if any.
        is_from_file: Whether it was loaded, so that its plugins hold nothing but learned fields.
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
    familiarity: Familiarity | None = None
    training_digests: Array | None = None
    why_not_saved: str = ""
    is_from_file: bool = False

    @cached_property
    def describer(self) -> Describer:
        """What this model's features come from."""
        return Describer(self.descriptors, self.max_side)

    @property
    def pipeline(self) -> Pipeline:
        """Its plugins, as they were fitted, with the first of its classifiers."""
        plugins = self.descriptors, self.scalers, self.fusion, self.classifiers[0]
        return Pipeline(*plugins, self.max_side, overrides=("descriptors", "classifier"))

    @property
    def dimensions(self) -> int:
        """The number of features."""
        return sum(descriptor.length for descriptor in self.descriptors)

    @property
    def chosen(self) -> list[dict[str, Any]]:
        """What each classifier chose by cross-validation."""
        return [classifier.chosen() for classifier in self.classifiers]

    def key(self) -> bytes:
        """Return a digest of all that its answers depend on."""
        plugins = map(plugin_key, (*self.scalers, self.fusion, *self.classifiers))
        arrays = [np.append(self.calibration.offsets, self.calibration.sharpness)]
        arrays += self.familiarity.arrays.values() if self.familiarity else ()
        parts = *self.describer.keys, *plugins, *(array.tobytes() for array in arrays)
        return hashlib.sha256(b"".join(parts)).digest()

    def probabilities(self, blocks: Sequence[Block], jobs: int = 1) -> Array:
        """Return each class's probability, from a block of raw features for each descriptor."""
        return replace(self, familiarity=None).answers(blocks, jobs)[:, :-1]

    def answers(self, blocks: Sequence[Block], jobs: int = 1) -> Array:
        """Return `probabilities`, and one more column with the familiarity or else NaN."""

        def answer(piece: slice) -> Array:
            rows = np.resize(np.arange(piece.start, piece.stop), _SCORED_ROWS)
            return self._answers([block.take(rows) for block in blocks])[: piece.stop - piece.start]

        with serial_blas:
            work = pieces(len(blocks[0]), _SCORED_ROWS)
            found = list(ordered_map(answer, work, min(jobs, _MOST_THREADS)))
        return np.concatenate([np.empty((0, len(self.classes) + 1)), *found])

    def _answers(self, raw: Sequence[Array]) -> Array:
        fused = fuse(self.scalers, self.fusion, raw)
        scores = merged_scores(self.fusion, self.classifiers, fused, len(self.classes))
        known = (
            self.familiarity.of(np.hstack(fused)) if self.familiarity else [np.nan] * len(scores)
        )
        return np.column_stack([self.calibration.probabilities(scores), known])


def fuse(scalers: Sequence[Scaler], fusion: Fusion, raw: Sequence[Array]) -> list[Array]:
    """Return the matrix that each classifier sees, from one of raw features for each descriptor."""
    scaled = [Block(scale(scaler, matrix)) for scaler, matrix in zip(scalers, raw, strict=True)]
    with fusion.blamed("to fuse the features"):
        return [block.values for block in fusion.fuse(scaled)]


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


def checked(plugin: Plugin, result: Array, shape: tuple[int, ...]) -> Array:
    """Return a plugin's matrix if it is finite and has this shape."""
    result = np.asarray(result)
    if result.shape != shape:
        raise plugin.fault(f"returned the shape {result.shape} in place of {shape}.")
    if not np.isfinite(result).all():
        raise plugin.fault("returned a value that is not finite.")
    return result
