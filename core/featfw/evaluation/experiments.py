"""Training pipelines on one split, and testing them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from featfw.evaluation.metrics import Scores
from featfw.evaluation.results import Result, Setting
from featfw.evaluation.timing import TIMED_IMAGES, ms_per_image
from featfw.features.codebooks import shuffled_images
from featfw.features.table import Features
from featfw.images.degrade import Degradation
from featfw.learning.fit import fit_each
from featfw.learning.model import Model
from featfw.learning.pipeline import Pipeline
from featfw.samples.source import DataSource
from featfw.samples.splits import check_classes, hold_out
from featfw.samples.table import Samples
from featfw.search.copy_check import CopyCheck
from featfw.support.runtime import Runtime
from featfw.support.stopwatch import Stopwatch


def run_experiment(
    samples: Samples,
    source: DataSource,
    pipelines: Sequence[Pipeline],
    degradation: Degradation,
    runtime: Runtime,
) -> list[Result]:
    """Return a result for each pipeline. They all have one working size."""
    features = Features(samples, pipelines[0].max_side, runtime)
    copies, decoded = CopyCheck(features, source.copies), features.describer.decoded
    descriptors = [descriptor for pipeline in pipelines for descriptor in pipeline.descriptors]
    if not samples.tested.any():
        check_classes(samples, least=3)
        # Copies must be known before the split. If nothing learns, that reading extracts as well.
        if not any(descriptor.learns for descriptor in descriptors):
            features.prepare(descriptors, samples)
        with decoded.keeping():
            samples = hold_out(copies.grouped(samples, least=3), runtime.seed)
    sampled = shuffled_images(features.describer, samples.training.sources, runtime.seed)
    timed = list(islice(sampled, TIMED_IMAGES))

    results: list[Result] = []
    tests: _Tests | None = None
    fits = fit_each(pipelines, samples.training, features, copies)
    for pipeline, fitted in zip(pipelines, fits, strict=True):
        model, stopwatch = fitted.model, Stopwatch()
        tests = tests or _Tests(samples, source, features, copies, degradation)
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
                Scores(fitted.samples.labels, fitted.probabilities, fitted.samples.groups),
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
        self,
        samples: Samples,
        source: DataSource,
        features: Features,
        copies: CopyCheck,
        degradation: Degradation,
    ) -> None:
        self._features, runtime = features, features.runtime
        readable = copies.grouped(features.readable(samples))
        self._used, left_out = copies.without_copies_of_training(readable)
        self._clean = test = self._used.test
        self._damaged = Samples.of(test.sources, test.classes, test.labels)
        self._damaged = replace(self._damaged, groups=test.groups)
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
            len(np.unique(test.groups)),
            features.skipped,
            left_out,
            copies.conflicts,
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
    return Scores(
        samples.labels, model.probabilities(blocks, features.runtime.threads), samples.groups
    )
