"""A trained pipeline."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from featfw.cache.keys import plugin_key
from featfw.features.describer import Describer
from featfw.images.rendering import Rendering
from featfw.interfaces.block import Block
from featfw.interfaces.kinds import Classifier, Descriptor, Fusion, Scaler
from featfw.interfaces.plugin import Plugin
from featfw.learning.calibration import Calibration
from featfw.learning.familiarity import Familiarity
from featfw.learning.pipeline import Pipeline
from featfw.support.arrays import Array, pieces, read_only
from featfw.support.errors import UsageError
from featfw.support.threads import ordered_map, serial_blas

# A matrix product's rounding depends on its number of rows, so exactly this many are always scored
# at once. On some processors it also depends on a row's place among them, in the last digits.
_SCORED_ROWS = 32
_MOST_THREADS = 16


class Answers(NamedTuple):
    """For each photo, the probability of each class, and its familiarity or else NaN."""

    probabilities: Array
    familiarity: Array

    @classmethod
    def joined(cls, parts: Iterable[Answers], n_classes: int) -> Answers:
        """Return the answers of several batches as one."""
        nothing = cls(np.empty((0, n_classes)), np.empty(0))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))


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
        regions: The options that gave it regions to learn from, or "" if it learned whole pictures.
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
    rendering: Rendering = field(default_factory=Rendering)
    regions: str = ""

    @cached_property
    def describer(self) -> Describer:
        """What this model's features come from."""
        return Describer(self.descriptors, self.max_side, self.rendering)

    @property
    def pipeline(self) -> Pipeline:
        """Its plugins, as they were fitted, with the first of its classifiers."""
        plugins = self.descriptors, self.scalers, self.fusion, self.classifiers[0]
        overrides = "descriptors", "classifier"
        return Pipeline(*plugins, self.max_side, overrides=overrides, rendering=self.rendering)

    def reading(self, rendering: Rendering) -> Model:
        """Return it with these bands or this range in place of its own, as for another camera."""
        return replace(self, rendering=rendering.over(self.rendering)) if rendering else self

    def check_is_given_regions(self, has_regions: bool) -> None:
        """Refuse whole pictures if it learned from regions, since its labels would mean nothing."""
        if self.regions and not has_regions:
            raise UsageError(
                f"The model learned from regions ({self.regions}), and is given none. Choose them "
                "in the same way, or use --segmenter whole if each picture is one cut-out region."
            )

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
        return replace(self, familiarity=None).answers(blocks, jobs).probabilities

    def answers(self, blocks: Sequence[Block], jobs: int = 1) -> Answers:
        """Return the probabilities and the familiarity, from the same blocks."""

        def answer(piece: slice) -> Answers:
            rows = np.resize(np.arange(piece.start, piece.stop), _SCORED_ROWS)
            padded = self._answers([block.take(rows) for block in blocks])
            return Answers(*(values[: piece.stop - piece.start] for values in padded))

        with serial_blas:
            work = pieces(len(blocks[0]), _SCORED_ROWS)
            found = ordered_map(answer, work, min(jobs, _MOST_THREADS))
            return Answers.joined(found, len(self.classes))

    def _answers(self, raw: Sequence[Array]) -> Answers:
        fused = fuse(self.scalers, self.fusion, raw)
        scores = merged_scores(self.fusion, self.classifiers, fused, len(self.classes))
        familiarity = np.full(len(scores), np.nan)
        if self.familiarity:
            familiarity = self.familiarity.of(np.hstack(fused))
        return Answers(self.calibration.probabilities(scores), familiarity)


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
