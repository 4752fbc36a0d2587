"""The vector that a classifier sees: the descriptors' values, scaled and fused."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from featfw.features.describe import feature_names
from featfw.features.table import Features
from featfw.interfaces.block import Block
from featfw.interfaces.plugin import choice_of
from featfw.learning.fit import fit_scaler
from featfw.learning.model import fuse
from featfw.learning.pipeline import Pipeline
from featfw.samples.table import Samples
from featfw.support.arrays import Array
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime
from featfw.support.threads import serial_blas

_MOST_PHOTOS = 3000


def learn_scaling(pipeline: Pipeline, samples: Samples, runtime: Runtime) -> Pipeline:
    """Fit all that needs no labels, from descriptors to fusion, on a random sample of photos."""
    rows = np.random.default_rng(runtime.seed).permutation(len(samples))[:_MOST_PHOTOS]
    drawn = Samples.of(samples.take(np.sort(rows)).sources)
    features = Features(drawn, pipeline.max_side, runtime, rendering=pipeline.rendering, quiet=True)
    learned = features.prepare(pipeline.descriptors, drawn)
    if not (readable := features.readable(drawn)):
        raise UsageError("None of the images can be read.")
    descriptors = tuple(learned[choice_of(descriptor)] for descriptor in pipeline.descriptors)
    scalers, fusion = tuple(s.clone() for s in pipeline.scalers), pipeline.fusion.clone()
    blocks = [
        fit_scaler(scaler, features.block(descriptor, readable), runtime.seed)
        for descriptor, scaler in zip(descriptors, scalers, strict=True)
    ]
    with serial_blas, fusion.blamed("to learn from the features"):
        fusion.fit(blocks)
    return replace(pipeline, descriptors=descriptors, scalers=scalers, fusion=fusion)


def vectors(fitted: Pipeline, matrices: Sequence[Array]) -> Array:
    """Return the vectors of raw features. Those of several classifiers are joined."""
    return np.hstack(fuse(fitted.scalers, fitted.fusion, matrices))


def vector_names(fitted: Pipeline) -> list[str]:
    """Return the features' own names, unless the fusion makes another number of values of them."""
    names = feature_names(fitted.descriptors)
    zeros = [Block(np.zeros((1, descriptor.length))) for descriptor in fitted.descriptors]
    length = sum(block.shape[1] for block in fitted.fusion.fuse(zeros))
    return names if length == len(names) else [f"{fitted.fusion.name}.{n}" for n in range(length)]
