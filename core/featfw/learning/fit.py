"""The one way from samples to a model. Every command and estimator that trains comes here."""

import logging
import time
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from featfw.features.table import Features
from featfw.interfaces.block import Block
from featfw.interfaces.kinds import Descriptor, Scaler
from featfw.interfaces.plugin import choice_of
from featfw.interfaces.training_set import TrainingSet
from featfw.learning.fit_familiarity import fit_familiarity
from featfw.learning.model import Model, scale
from featfw.learning.pipeline import Pipeline
from featfw.learning.restoring import why_not_saved
from featfw.learning.tuning import out_of_fold, tune
from featfw.samples.splits import assign_folds, check_classes
from featfw.samples.table import Samples
from featfw.search.copy_check import CopyCheck
from featfw.support.arrays import Array, read_only
from featfw.support.balance import balanced_accuracy
from featfw.support.defaults import DEFAULT_COPIES
from featfw.support.errors import UsageError
from featfw.support.runtime import Advance, Runtime
from featfw.support.threads import serial_blas

log = logging.getLogger("featfw")

_SCALER_VALUES = 2**24  # A scaler learns from a random sample of rows with this many values.


class Fit(NamedTuple):
    """A model, and what cross-validation showed of it.

    Attributes:
        samples: The training samples that were cross-validated, which is normally all of them.
        probabilities: For each of those, the answer of a model that did not learn from its fold.
        seconds: The time that it took to train, once the features were there.
    """

    model: Model
    samples: Samples
    probabilities: Array
    seconds: float


def fit(
    pipeline: Pipeline, samples: Samples, features: Features, copies: str = DEFAULT_COPIES
) -> Fit:
    """Learn everything, from descriptors to familiarity, from the readable ones of `samples`."""
    (fitted,) = fit_each(
        [pipeline], samples, features, CopyCheck(features, copies, pipeline.registry)
    )
    model = replace(
        fitted.model,
        familiarity=fit_familiarity(fitted.model, fitted.samples, features),
        training_digests=np.unique(features.short_digests(features.readable(samples))),
        why_not_saved=why_not_saved(fitted.model, fitted.samples, features),
        regions="given as Region objects" if samples.has_regions else "",
    )
    return fitted._replace(model=model)


def fit_each(
    pipelines: Sequence[Pipeline],
    samples: Samples,
    features: Features,
    copies: CopyCheck,
    *,
    nested: bool = True,
) -> Iterator[Fit]:
    """Fit several pipelines on the same folds. What they have in common is computed once.

    Unless `nested`, the out-of-fold probabilities are those of the tuning, which flatter it.
    """
    _check(pipelines, samples)
    descriptors = features.prepare((d for p in pipelines for d in p.descriptors), samples)
    samples, measured = copies.for_tuning(features.readable(samples))
    runtime = features.runtime
    folds = assign_folds(samples, runtime.seed)
    scaled = _ScaledBlocks(pipelines, samples, features)
    steps = 1 + (folds.max() + 1 if nested and folds.max() > 1 else 0)
    with runtime.progress("Training", int(steps * len(pipelines))) as advance:
        for pipeline in pipelines:
            chosen = tuple(
                descriptors[choice_of(descriptor)] for descriptor in pipeline.descriptors
            )
            scalers, blocks = zip(
                *map(scaled.take, chosen, pipeline.scalers, strict=True), strict=True
            )
            ready = replace(pipeline, descriptors=chosen, scalers=scalers)
            yield fit_blocks(
                ready, blocks, samples, folds, runtime, advance, nested=nested, measured=measured
            )


def fit_blocks(
    pipeline: Pipeline,
    blocks: Sequence[Block],
    samples: Samples,
    folds: Array,
    runtime: Runtime,
    advance: Advance = lambda _: None,
    *,
    nested: bool = True,
    measured: Array | None = None,
) -> Fit:
    """Train the rest of a pipeline whose descriptors and scalers are fitted and gave `blocks`.

    If it is given, `measured` marks the samples that count in the cross-validated accuracy.
    """
    import scipy.optimize  # noqa: F401 (it brings its own BLAS, which must be loaded to be limited)

    start, fusion = time.perf_counter(), pipeline.fusion.clone()
    weights = samples.weights if np.ptp(samples.weights) else None
    with serial_blas, fusion.blamed("to learn from the training features"):
        fusion.fit(blocks)
        fused = [block.subset(np.arange(len(block)), reuse=True) for block in fusion.fuse(blocks)]
        sets = [
            TrainingSet(block, samples.labels, folds, runtime.seed, runtime.threads, weights)
            for block in fused
        ]
        tuned = tune(fusion, pipeline.classifier, sets)
        advance(1)
        if nested and folds.max() > 1:  # A single other fold cannot be cross-validated.
            rows = np.arange(len(samples))
            probabilities = out_of_fold(fusion, pipeline.classifier, sets, advance)
        else:
            rows, probabilities = sets[0].tuning_rows, tuned.calibration.probabilities(tuned.scores)
    for warning in dict.fromkeys(c.warning for c in tuned.classifiers if c.warning):
        log.warning("The classifier '%s' %s", pipeline.classifier.spec, warning)
    validated = samples.take(rows)
    counts = np.ones(len(rows), bool) if measured is None else measured[rows]
    answers = probabilities.argmax(axis=1)[counts]
    model = Model(
        pipeline.descriptors,
        pipeline.scalers,
        tuned.fusion,
        tuned.classifiers,
        pipeline.max_side,
        samples.classes,
        tuned.calibration,
        balanced_accuracy(validated.labels[counts], answers, validated.weights[counts]),
        len(samples),
        rendering=pipeline.rendering,
    )
    return Fit(model, validated, probabilities, time.perf_counter() - start)


def fit_scaler(scaler: Scaler, block: Block, seed: int) -> Block:
    """Fit a scaler, and return the scaled block. Its rows are scaled when they are asked for."""
    rows = np.random.default_rng(seed).permutation(len(block))
    sample = np.sort(rows[: max(1000, _SCALER_VALUES // block.shape[1])])
    with scaler.blamed("to learn from the training features"):
        scaler.fit(read_only(block.take(sample)))
    return Block.on_demand(block.shape, lambda rows: scale(scaler, block.take(rows)))


class _ScaledBlocks:
    """Keeps a scaled block, with the distances between its rows, while more pipelines need it."""

    def __init__(self, pipelines: Sequence[Pipeline], samples: Samples, features: Features) -> None:
        self._samples, self._features = samples, features
        self._kept: dict[Hashable, tuple[Scaler, Block]] = {}
        self._uses = Counter(
            (choice_of(descriptor), choice_of(scaler))
            for pipeline in pipelines
            for descriptor, scaler in zip(pipeline.descriptors, pipeline.scalers, strict=True)
        )

    def take(self, descriptor: Descriptor, scaler: Scaler) -> tuple[Scaler, Block]:
        key = choice_of(descriptor), choice_of(scaler)
        self._uses[key] -= 1
        if key not in self._kept:
            fitted, raw = scaler.clone(), self._features.block(descriptor, self._samples)
            block = fit_scaler(fitted, raw, self._features.runtime.seed)
            self._kept[key] = fitted, block.subset(np.arange(len(raw)), reuse=self._uses[key] > 0)
        return self._kept[key] if self._uses[key] else self._kept.pop(key)


def _check(pipelines: Sequence[Pipeline], samples: Samples) -> None:
    """Refuse what can be seen to fail before any photo is read."""
    check_classes(samples)
    for classifier in (pipeline.classifier for pipeline in pipelines):
        if np.ptp(samples.weights) and not classifier.uses_weights:
            raise UsageError(
                f"The classifier '{classifier.spec}' cannot weigh images. "
                "Leave out sample_weight, or choose another."
            )
