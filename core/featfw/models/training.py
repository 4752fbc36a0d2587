"""Training a pipeline's scalers, fusion and classifiers on extracted features."""

import logging
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from featfw.data.dataset import LeftOut
from featfw.data.splits import assign_folds, check_classes, group_copies
from featfw.extraction.job import Job
from featfw.extraction.table import FeatureTable, extract_table, fit_descriptors
from featfw.images.decode import ImageLike
from featfw.models.calibration import Calibration
from featfw.models.model import Model, checked, merged_scores, read_only, scale
from featfw.plugin.blocks import Block
from featfw.plugin.interfaces import Classifier, Fusion, Scaler
from featfw.plugin.pipeline import Pipeline
from featfw.plugin.training_set import TrainingSet, balanced_accuracy
from featfw.support.arrays import Array
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime
from featfw.support.text import counted
from featfw.support.threads import serial_blas

log = logging.getLogger("featfw")

_INNER_TUNING_ROWS = 500
_MOST_NAMED = 5


class Targets(NamedTuple):
    """The class names, and each training row's class and fold."""

    classes: list[Any]
    labels: Array
    folds: Array
    weights: Array | None = None

    @classmethod
    def of(
        cls,
        classes: list[Any],
        labels: Array,
        table: FeatureTable,
        seed: int,
        weights: Array | None = None,
    ) -> "Targets":
        """Check that the readable images can be learned from, and deal them into folds."""
        labels, groups = labels[table.rows], group_copies(table.digests)
        check_classes(classes, labels, groups)
        clashes = np.flatnonzero(labels != labels[groups])
        for row in clashes[:_MOST_NAMED]:
            first, second = (f"{table.names[r]} ({classes[labels[r]]})" for r in (groups[row], row))
            log.warning("The same bytes are in two classes: %s and %s.", first, second)
        if len(clashes) > _MOST_NAMED:
            log.warning("So are those of %s.", counted(len(clashes) - _MOST_NAMED, "more image"))
        folds = assign_folds(labels, groups, seed)
        return cls(classes, labels, folds, None if weights is None else weights[table.rows])


class Trained(NamedTuple):
    """A model, and the true and the cross-validated labels of the rows that it was tuned on."""

    model: Model
    labels: Array
    predicted: Array


def train_on_images(
    pipeline: Pipeline,
    images: Sequence[ImageLike],
    classes: list[Any],
    labels: Array,
    runtime: Runtime,
    weights: Array | None = None,
) -> tuple[Model, list[LeftOut]]:
    """Learn everything, from descriptors to calibration. `labels` are indices into `classes`."""
    check_classes(classes, labels, np.arange(len(labels)))
    if weights is not None and not pipeline.classifier.uses_weights:
        raise UsageError(
            f"The classifier '{pipeline.classifier.spec}' cannot weigh images. "
            "Leave out sample_weight, or choose another."
        )
    pipeline = pipeline.clone()
    job = Job(pipeline.descriptors, pipeline.max_side)
    fit_descriptors(job, images, runtime)
    table = extract_table(job, images, runtime)
    targets = Targets.of(classes, labels, table, runtime.seed, weights)
    with runtime.progress("Training", None):
        blocks = [fit_scaler(s, b) for s, b in zip(pipeline.scalers, table.blocks, strict=True)]
        return train_on_blocks(pipeline, blocks, targets, runtime).model, table.skipped


def fit_scaler(scaler: Scaler, features: Array, *, reuse: bool = False) -> Block:
    """Fit a scaler, and return the scaled training features."""
    with scaler.blamed("to learn from the training features"):
        scaler.fit(read_only(features))
    return Block(scale(scaler, features), reuse=reuse)


def train_on_blocks(
    pipeline: Pipeline, blocks: Sequence[Block], targets: Targets, runtime: Runtime
) -> Trained:
    """Train the rest of a pipeline whose descriptors and scalers are fitted and gave `blocks`."""
    import scipy.optimize  # noqa: F401 (it brings its own BLAS, which must be loaded to be limited)

    fusion = pipeline.fusion.clone()
    with serial_blas, fusion.blamed("to learn from the training features"):
        fusion.fit(blocks)
        sets = [
            TrainingSet(
                block.subset(np.arange(len(block)), reuse=True),
                targets.labels,
                targets.folds,
                runtime.seed,
                runtime.threads,
                targets.weights,
            )
            for block in fusion.fuse(blocks)
        ]
        learned = _learn(fusion, pipeline.classifier, sets)
        probabilities = _cross_validate(fusion, pipeline.classifier, sets, learned)
    for warning in dict.fromkeys(c.warning for c in learned.classifiers if c.warning):
        log.warning("The classifier '%s' %s", pipeline.classifier.spec, warning)
    rows = sets[0].tuning_rows
    labels, predicted = targets.labels[rows], probabilities.argmax(axis=1)
    model = Model(
        pipeline.descriptors,
        pipeline.scalers,
        learned.fusion,
        learned.classifiers,
        pipeline.max_side,
        targets.classes,
        learned.calibration,
        balanced_accuracy(labels, predicted, sets[0].weights(rows)),
        len(targets.labels),
    )
    return Trained(model, labels, predicted)


class _Learned(NamedTuple):
    """Everything that learns from labels, and the merged scores that it was tuned on."""

    fusion: Fusion
    classifiers: tuple[Classifier, ...]
    calibration: Calibration
    scores: Array


def _learn(fusion: Fusion, classifier: Classifier, sets: Sequence[TrainingSet]) -> _Learned:
    rows = sets[0].tuning_rows
    labels, shape = sets[0].labels[rows], (len(rows), sets[0].n_classes)
    fusion, classifiers, scores = deepcopy(fusion), tuple(classifier.clone() for _ in sets), []
    for twin, data in zip(classifiers, sets, strict=True):
        with twin.blamed("to learn from the training features"):
            scores.append(checked(twin, twin.tune_and_fit(data), shape))
    fusion.fit_merge(scores, labels)
    merged = checked(fusion, fusion.merge(scores), shape)
    calibration = Calibration.fit(merged, labels, sets[0].weights(rows))
    return _Learned(fusion, classifiers, calibration, merged)


def _cross_validate(
    fusion: Fusion, classifier: Classifier, sets: Sequence[TrainingSet], whole: _Learned
) -> Array:
    """Return probabilities for the tuning rows, each from a model that never saw its fold.

    The scores that chose a setting flatter it, and the more so the more a pipeline tunes. So each
    fold's model searches, merges and calibrates again, by cross-validation within the other folds.
    """
    rows, splits = sets[0].tuning_rows, sets[0].splits()
    probabilities = whole.calibration.probabilities(whole.scores)
    if len(splits) < 3:  # A single other fold cannot be cross-validated.
        return probabilities
    for kept, held_out in splits:
        inner = [replace(d.subset(rows[kept]), tuning_size=_INNER_TUNING_ROWS) for d in sets]
        learned = _learn(fusion, classifier, inner)
        fused = [data.block.take(rows[held_out]) for data in sets]
        scores = merged_scores(learned.fusion, learned.classifiers, fused, sets[0].n_classes)
        probabilities[held_out] = learned.calibration.probabilities(scores)
    return probabilities
