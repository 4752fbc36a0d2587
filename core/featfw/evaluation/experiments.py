"""Training pipelines on one split, and testing them."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from featfw.evaluation.metrics import Scores
from featfw.evaluation.results import Result, Setting
from featfw.evaluation.timing import TIMED_IMAGES, ms_per_image
from featfw.features.codebooks import shuffled_images
from featfw.features.describer import Describer
from featfw.features.table import Features
from featfw.images.degrade import Degradation
from featfw.learning.fit import fit_each
from featfw.learning.model import Model
from featfw.learning.pipeline import Pipeline
from featfw.samples.source import DataSource
from featfw.samples.splits import hold_out
from featfw.samples.table import LeftOut, Samples
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime
from featfw.support.stopwatch import Stopwatch
from featfw.support.text import counted

log = logging.getLogger("featfw")


def run_experiment(
    samples: Samples,
    source: DataSource,
    pipelines: Sequence[Pipeline],
    degradation: Degradation,
    runtime: Runtime,
) -> list[Result]:
    """Return a result for each pipeline. They all have one working size."""
    max_side = pipelines[0].max_side
    features = Features(samples, max_side, runtime)
    descriptors = [descriptor for pipeline in pipelines for descriptor in pipeline.descriptors]
    if not samples.tested.any():
        # Copies must be known before the split. If nothing learns, that reading extracts as well.
        if not any(descriptor.learns for descriptor in descriptors):
            features.prepare(descriptors, samples)
        samples = hold_out(features.with_copies_grouped(samples), runtime.seed)
    sampled = shuffled_images(Describer((), max_side), samples.training.sources, runtime.seed)
    timed = list(islice(sampled, TIMED_IMAGES))

    results: list[Result] = []
    tests: _Tests | None = None
    fits = fit_each(pipelines, samples.training, features)
    for pipeline, fitted in zip(pipelines, fits, strict=True):
        model, stopwatch = fitted.model, Stopwatch()
        tests = tests or _Tests(samples, source, features, degradation)
        with stopwatch.stage("test"):
            clean, degraded = tests.scores(model)
        results.append(
            Result(
                tests.setting,
                pipeline,
                model.dimensions,
                clean,
                degraded,
                model.cv_accuracy,
                Scores(fitted.samples.labels, fitted.probabilities),
                model.chosen,
                ms_per_image(model.descriptors, timed),
                features.stopwatch.seconds | {"train": fitted.seconds} | stopwatch.seconds,
                tests.remarks(model),
            )
        )
    return results


class _Tests:
    """The test photos that can be read and are not copies of training photos."""

    def __init__(
        self, samples: Samples, source: DataSource, features: Features, degradation: Degradation
    ) -> None:
        self._features, runtime = features, features.runtime
        self._used, copies = _without_copies(
            features.with_copies_grouped(features.readable(samples))
        )
        self._clean = test = self._used.test
        self._damaged = Samples.of(test.sources, test.classes, test.labels)
        self._degraded = None
        if degradation:
            strict = replace(runtime, strict=True)
            self._degraded = Features(self._damaged, features.max_side, strict, degradation)
            with features.stopwatch.stage("extract"):
                self._degraded.fill(features.descriptors, "Extracting degraded images")
        self.setting = Setting(
            source,
            samples.classes,
            len(self._used) - len(test),
            [test.name(row) for row in range(len(test))],
            features.skipped,
            copies,
            runtime.seed,
            degradation,
        )

    def scores(self, model: Model) -> tuple[Scores, Scores | None]:
        """Test a model on the clean photos, and on the degraded ones if there are any."""
        degraded = _scores(model, self._damaged, self._degraded) if self._degraded else None
        return _scores(model, self._clean, self._features), degraded

    def remarks(self, model: Model) -> dict[str, int]:
        """Count the remarks of a model's descriptors on the training and test photos."""
        return {
            f"{descriptor.name} {remark}": count
            for descriptor in model.descriptors
            for remark, count in self._features.remarks(descriptor, self._used).items()
        }


def _scores(model: Model, samples: Samples, features: Features) -> Scores:
    blocks = [features.block(descriptor, samples) for descriptor in model.descriptors]
    return Scores(samples.labels, model.probabilities(blocks, features.runtime.threads))


def _without_copies(samples: Samples) -> tuple[Samples, list[LeftOut]]:
    """Leave out the test photos that share a group with a training photo."""
    training = np.flatnonzero(~samples.tested)[::-1]
    originals = np.full(len(samples), -1)
    originals[samples.groups[training]] = training
    is_copy = samples.tested & (originals[samples.groups] >= 0)
    if is_copy.sum() == samples.tested.sum():
        raise UsageError(
            "Every test image is unreadable or is also a training image. Test on others."
        )
    copies = [
        LeftOut(
            samples.name(row), f"the same bytes as {samples.name(originals[samples.groups[row]])}"
        )
        for row in np.flatnonzero(is_copy).tolist()
    ]
    if copies:
        log.info("Leaving out %s also found in training.", counted(len(copies), "test image"))
    return samples.take(~is_copy), copies
