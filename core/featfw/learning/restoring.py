"""Trying, while training features are at hand, whether a model's file would predict as it does."""

from functools import partial

import numpy as np

from featfw.features.table import Features
from featfw.interfaces.block import Block
from featfw.interfaces.kinds import Classifier, Fusion
from featfw.interfaces.plugin import restored
from featfw.learning.model import Model, fuse, scale
from featfw.samples.table import Samples
from featfw.support.arrays import Array
from featfw.support.errors import PluginError
from featfw.support.threads import serial_blas

_TRIAL_ROWS = 64


def why_not_saved(model: Model, samples: Samples, features: Features) -> str:
    """Return the fault of a plugin that needs more than its declared state, or else "".

    Such a model still predicts from memory. Descriptors were tried when they learned.
    """
    rows = np.unique(np.linspace(0, len(samples) - 1, _TRIAL_ROWS).astype(int))
    raw = [features.block(descriptor, samples).take(rows) for descriptor in model.descriptors]
    with serial_blas:
        scaled = list(map(scale, model.scalers, raw, strict=True))
        fused = fuse(model.scalers, model.fusion, raw)
        scores = list(map(_scores, model.classifiers, fused, strict=True))
        try:
            for scaler, matrix in zip(model.scalers, raw, strict=True):
                restored(scaler, partial(scale, features=matrix))
            restored(model.fusion, partial(_fused, scaled=scaled))
            restored(model.fusion, lambda fusion: np.asarray(fusion.merge(scores)))
            for classifier, matrix in zip(model.classifiers, fused, strict=True):
                restored(classifier, partial(_scores, features=matrix))
        except PluginError as error:
            return str(error)
    return ""


def _fused(fusion: Fusion, scaled: list[Array]) -> Array:
    return np.hstack([block.values for block in fusion.fuse(list(map(Block, scaled)))])


def _scores(classifier: Classifier, features: Array) -> Array:
    return np.asarray(classifier.scores(features))
