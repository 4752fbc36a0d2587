"""Gathering the vectors that a model's familiarity learns from."""

from itertools import chain

import numpy as np

from featfw.features.describer import Describer
from featfw.features.extraction import extract_batches
from featfw.features.table import Features
from featfw.interfaces.training_set import TrainingSet
from featfw.learning.familiarity import Familiarity
from featfw.learning.model import Model, fuse
from featfw.learning.non_photos import non_photos
from featfw.samples.splits import assign_folds
from featfw.samples.table import Samples
from featfw.support.arrays import Array, pieces
from featfw.support.errors import FeatfwError
from featfw.support.runtime import Runtime
from featfw.support.threads import serial_blas

_ROWS = 1500


def fit_familiarity(model: Model, samples: Samples, features: Features) -> Familiarity:
    """Learn from a sample of the photos that has every class, and from what is no photograph."""
    runtime, raw = features.runtime, [features.block(d, samples) for d in model.descriptors]
    folds = assign_folds(samples, runtime.seed)
    rows = TrainingSet(raw[0], samples.labels, folds, runtime.seed, tuning_size=_ROWS).tuning_rows
    quiet = Runtime(jobs=runtime.jobs, cache=runtime.cache)
    others = _describable(Describer(model.descriptors, model.max_side), non_photos(), quiet)
    photos = ([block.take(rows[piece]) for block in raw] for piece in pieces(len(rows), 256))
    with serial_blas:
        fused = (np.hstack(fuse(model.scalers, model.fusion, m)) for m in chain(photos, others))
        return Familiarity.fit(np.concatenate(list(fused)), samples.labels[rows], folds[rows])


def _describable(
    describer: Describer, pictures: list[Array], runtime: Runtime
) -> list[list[Array]]:
    """Return batches of the pictures' values. A plugin may fail on one, as it is not the user's."""
    try:
        return [batch.values for batch in extract_batches(describer, pictures, runtime)]
    except FeatfwError:
        singles = ([picture] for picture in pictures if len(pictures) > 1)
        return [values for one in singles for values in _describable(describer, one, runtime)]
