"""Everything that learns from labels: the classifiers, the merging of scores, and calibration."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featfw.interfaces.kinds import Classifier, Fusion
from featfw.interfaces.training_set import TrainingSet
from featfw.learning.calibration import Calibration
from featfw.learning.model import checked, merged_scores
from featfw.support.arrays import Array, pieces
from featfw.support.runtime import Advance

_INNER_TUNING_ROWS = 500
_SCORED_ROWS = 512


class Tuned(NamedTuple):
    """What was learned, and the merged, cross-validated scores of the tuning rows."""

    fusion: Fusion
    classifiers: tuple[Classifier, ...]
    calibration: Calibration
    scores: Array


def tune(fusion: Fusion, classifier: Classifier, sets: Sequence[TrainingSet]) -> Tuned:
    """Train a copy of the classifier on each set, and learn to merge and calibrate their scores."""
    rows = sets[0].tuning_rows
    labels, shape = sets[0].labels[rows], (len(rows), sets[0].n_classes)
    fusion, classifiers, scores = deepcopy(fusion), tuple(classifier.clone() for _ in sets), []
    for twin, data in zip(classifiers, sets, strict=True):
        with twin.blamed("to learn from the training features"):
            scores.append(checked(twin, twin.tune_and_fit(data), shape))
    fusion.fit_merge(scores, labels)
    merged = checked(fusion, fusion.merge(scores), shape)
    calibration = Calibration.fit(merged, labels, sets[0].weights(rows))
    return Tuned(fusion, classifiers, calibration, merged)


def out_of_fold(
    fusion: Fusion,
    classifier: Classifier,
    sets: Sequence[TrainingSet],
    advance: Advance,
) -> Array:
    """Return each row's probabilities, from a model that never saw its fold.

    The scores that chose a setting flatter it, and the more so the more a pipeline tunes. So each
    fold's model is tuned again, by cross-validation within the other folds' tuning rows.
    """
    first = sets[0]
    rows, folds = first.tuning_rows, np.unique(first.folds)
    probabilities = np.empty((len(first.labels), first.n_classes), np.float32)
    for fold in folds:
        kept, held_out = rows[first.folds[rows] != fold], np.flatnonzero(first.folds == fold)
        inner = [replace(data.subset(kept), tuning_size=_INNER_TUNING_ROWS) for data in sets]
        tuned = tune(fusion, classifier, inner)
        for piece in pieces(len(held_out), _SCORED_ROWS):
            fused = [data.block.take(held_out[piece]) for data in sets]
            scores = merged_scores(tuned.fusion, tuned.classifiers, fused, first.n_classes)
            probabilities[held_out[piece]] = tuned.calibration.probabilities(scores)
        advance(1)
    return probabilities
