"""Measuring pipelines on one split or on folds, and measuring a saved model."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from featfw.evaluation.metrics import Scores
from featfw.evaluation.results import Protocol, Result, Setting
from featfw.evaluation.trials import Summary, Tester, Trial, add_up, ranked
from featfw.features.table import Features
from featfw.learning.fit import fit_each
from featfw.learning.model import Model
from featfw.learning.pipeline import Pipeline
from featfw.registry.lookup import RegistryPath
from featfw.samples.source import DataSource
from featfw.samples.splits import check_classes, choose_test_parts
from featfw.samples.table import Samples
from featfw.search.copy_check import CopyCheck, LikePhotos
from featfw.support.arrays import Array
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime
from featfw.support.text import listed

log = logging.getLogger("featfw")


def run_experiment(
    samples: Samples,
    source: DataSource,
    pipelines: Sequence[Pipeline],
    protocol: Protocol,
    runtime: Runtime,
) -> list[Result]:
    """Return a result for each pipeline, best first by cross-validation.

    The pipelines all read pictures in the same way.
    """
    first = pipelines[0]
    features = Features(samples, first.max_side, runtime, rendering=first.rendering)
    copies = CopyCheck(features, source.copies_sought, first.registry)
    trials: list[list[Trial]] = [[] for _ in pipelines]
    summaries: list[Summary] = []
    sizes = []
    learns = any(d.learns for pipeline in pipelines for d in pipeline.descriptors)
    decodes_again = protocol.damages or (learns and (protocol.folds or not samples.tested.any()))
    with features.describer.decoded.keeping() if decodes_again else nullcontext():
        for split in (splits := _splits(samples, pipelines, protocol, features, copies)):
            tester = None
            # A fold's test is a cross-validation already, so none is needed within it.
            fits = fit_each(pipelines, split.training, features, copies, nested=not protocol.folds)
            for own_trials, (model, validated, probabilities, seconds) in zip(
                trials, fits, strict=True
            ):
                if tester is None:  # Only now is it known which photos can be read.
                    used, left_out = _usable(split, protocol, features, copies)
                    tester = Tester(used, features, protocol.damages)
                    sizes.append(model.n_train)
                if not own_trials:
                    cv = Scores(validated.labels, probabilities, validated.groups)
                    summaries.append(tester.summary(model, cv))
                own_trials.append(tester.trial(model, seconds))
            features.forget_learned()
    is_ever_tested = np.any([split.tested for split in splits], axis=0)
    tested, n_train = used.take(is_ever_tested[used.origins]), round(np.mean(sizes))
    setting = Setting(
        source,
        protocol,
        n_train,
        tested,
        features.skipped,
        left_out,
        copies.conflicts,
        runtime.seed,
        copy_groups=copies.copy_groups(tested),
        joined_groups=copies.joined_groups,
    )
    if untested := setting.untested_classes:
        log.warning("The figures leave out %s, with no test image.", listed(untested, most=40))
    rows = zip(pipelines, summaries, trials, strict=True)
    results = [add_up(setting, *row, features.stopwatch.seconds) for row in rows]
    return ranked(results, trials)


def evaluate_model(
    model: Model,
    samples: Samples,
    source: DataSource,
    protocol: Protocol,
    runtime: Runtime,
    registry: RegistryPath = None,
) -> Result:
    """Test a model. The samples have its classes, and then any others, which are set apart."""
    known = samples.labels < len(model.classes)
    unknown = Counter(samples.classes[label] for label in samples.labels[~known])
    classes = samples.classes[: len(model.classes)]
    if not known.any():
        raise UsageError(
            f"The model knows {listed(classes, most=6)}, and {source.data} has "
            f"{listed(list(unknown), most=6) or 'no labelled photos'}. Use the model's names."
        )
    samples = Samples.joined(replace(samples.take(known), classes=classes))
    features = Features(samples, model.max_side, runtime, rendering=model.rendering)
    copies = CopyCheck(features, source.copies, registry)
    features.fill(model.descriptors)
    if not (tested := copies.grouped(features.readable(samples))):
        raise UsageError("No image of the model's classes could be read.")
    is_learned = _learned_by(model, tested, features, copies)
    if not is_learned.all():
        tested = tested.take(~is_learned)
    tester = Tester(tested, features, protocol.damages)
    setting = Setting(
        source,
        protocol,
        model.n_train,
        tested,
        features.skipped,
        [],
        copies.conflicts,
        runtime.seed,
        copy_groups=copies.copy_groups(tested),
        joined_groups=copies.joined_groups,
        unknown_classes=dict(unknown),
        training_images=None if model.training_digests is None else int(is_learned.sum()),
        is_training_accuracy=bool(is_learned.all()),
    )
    summary, trial = tester.summary(model, None), tester.trial(model)
    return add_up(setting, model.pipeline, summary, [trial], features.stopwatch.seconds)


def _learned_by(model: Model, samples: Samples, features: Features, copies: CopyCheck) -> Array:
    """Return whether each photo is one that the model learned from, or a copy of such a one."""
    if model.training_digests is None:
        return np.zeros(len(samples), bool)
    groups = copies.copy_groups(samples)
    return np.isin(groups, groups[np.isin(features.short_digests(samples), model.training_digests)])


def _splits(
    samples: Samples,
    pipelines: Sequence[Pipeline],
    protocol: Protocol,
    features: Features,
    copies: CopyCheck,
) -> list[Samples]:
    if samples.tested.any() and not protocol.folds:
        return [samples]
    if samples.tested.any():
        log.info("Making folds of the training and the test photos together.")
    least = 4 if protocol.folds == 2 else 3  # Two groups of each class must be left to train on.
    check_classes(samples, least)
    # Copies must be known before the split. If nothing learns, that reading extracts as well.
    descriptors = [descriptor for pipeline in pipelines for descriptor in pipeline.descriptors]
    if not any(descriptor.learns for descriptor in descriptors):
        features.prepare(descriptors, samples)
    grouped, seed = copies.grouped(samples, least), features.runtime.seed
    features.fill([], "Reading")
    by_content = np.argsort(np.array(features.digests, "S32"), kind="stable")
    parts = choose_test_parts(grouped, by_content, least, protocol.folds, protocol.repeats, seed)
    return [replace(samples, tested=tested) for tested in parts]


def _usable(
    split: Samples, protocol: Protocol, features: Features, copies: CopyCheck
) -> tuple[Samples, list[LikePhotos]]:
    """Return a split without unreadable photos, or test photos that training gives away."""
    readable = copies.grouped(features.readable(split))
    return (readable, []) if protocol.folds else copies.without_copies_of_training(readable)
