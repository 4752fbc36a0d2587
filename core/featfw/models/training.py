"""Training a pipeline's scalers, fusion and classifiers on extracted features."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from featfw.data.dataset import LeftOut
from featfw.data.splits import assign_folds, check_classes, group_copies
from featfw.extraction.job import Job
from featfw.extraction.table import FeatureTable, extract_table, fit_descriptors
from featfw.images.decode import ImageLike
from featfw.models.calibration import softmax_weights
from featfw.models.model import Model, checked, read_only, scale
from featfw.plugin.blocks import Block
from featfw.plugin.interfaces import Scaler
from featfw.plugin.pipeline import Pipeline
from featfw.plugin.training_set import TrainingSet, balanced_accuracy
from featfw.support.arrays import Array
from featfw.support.runtime import Runtime
from featfw.support.text import counted
from featfw.support.threads import serial_blas

log = logging.getLogger("featfw")


class Targets(NamedTuple):
    """The class names, and each training row's class and fold."""

    classes: list[Any]
    labels: Array
    folds: Array

    @classmethod
    def of(cls, classes: list[Any], labels: Array, table: FeatureTable, seed: int) -> "Targets":
        """Check that the readable images can be learned from, and deal them into folds."""
        labels, groups = labels[table.rows], group_copies(table.digests)
        check_classes(classes, labels, groups)
        if clashes := int((labels != labels[groups]).sum()):
            log.warning(
                "Found %s with the same bytes in another class.", counted(clashes, "training image")
            )
        return cls(classes, labels, assign_folds(labels, groups, seed))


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
) -> tuple[Model, list[LeftOut]]:
    """Learn everything, from descriptors to calibration. `labels` are indices into `classes`."""
    check_classes(classes, labels, np.arange(len(labels)))
    pipeline = pipeline.clone()
    job = Job(pipeline.descriptors, pipeline.max_side)
    fit_descriptors(job, images, runtime)
    table = extract_table(job, images, runtime)
    targets = Targets.of(classes, labels, table, runtime.seed)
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
    import scipy.linalg  # noqa: F401 (it brings its own BLAS, which must be loaded to be limited)

    fusion = pipeline.fusion.clone()
    classifiers, scores = [], []
    with serial_blas, fusion.blamed("to learn from the training features"):
        fusion.fit(blocks)
        for block in fusion.fuse(blocks):
            data = TrainingSet(block, targets.labels, targets.folds, runtime.seed, runtime.threads)
            labels = targets.labels[data.tuning_rows]
            shape = len(labels), data.n_classes
            classifier = pipeline.classifier.clone()
            with classifier.blamed("to learn from the training features"):
                scores.append(checked(classifier, classifier.tune(data), shape))
                classifier.fit(data)
            classifiers.append(classifier)
        fusion.fit_merge(scores, labels)
        merged = checked(fusion, fusion.merge(scores), shape)
        sharpness = float(softmax_weights([merged], labels)[0])
    predicted = merged.argmax(axis=1)
    model = Model(
        pipeline.descriptors,
        pipeline.scalers,
        fusion,
        tuple(classifiers),
        pipeline.max_side,
        targets.classes,
        sharpness,
        balanced_accuracy(labels, predicted),
        len(targets.labels),
    )
    return Trained(model, labels, predicted)
