"""Training and testing pipelines on one split, with each descriptor extracted once."""

import logging
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from featfw.data.dataset import Dataset, Labelled, LeftOut
from featfw.evaluation.metrics import Scores
from featfw.evaluation.results import Result, Setting
from featfw.evaluation.timing import TIMED_IMAGES, ms_per_image, stage
from featfw.extraction.job import Job
from featfw.extraction.table import FeatureTable, extract_table, fit_descriptors, sample_images
from featfw.images.degrade import Degradation
from featfw.models.training import Targets, fit_scaler, train_on_blocks
from featfw.plugin.base import Plugin
from featfw.plugin.blocks import Block
from featfw.plugin.interfaces import Scaler
from featfw.plugin.pipeline import Pipeline
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime
from featfw.support.text import counted

log = logging.getLogger("featfw")


def evaluate(
    dataset: Dataset,
    data: str | None,
    pipelines: Sequence[Pipeline],
    degradation: Degradation,
    runtime: Runtime,
) -> list[Result]:
    """Return a result for each pipeline. They all have one working size."""
    experiment = _Experiment(dataset.split(runtime.seed), data, pipelines, degradation, runtime)
    results = []
    with runtime.progress("Training", len(pipelines) if len(pipelines) > 1 else None) as advance:
        for pipeline in pipelines:
            results.append(experiment.result(pipeline))
            advance(1)
    return results


def _key(plugin: Plugin) -> Hashable:
    return type(plugin), plugin.spec


class _Experiment:
    """The features of a split, and the scaled blocks that several pipelines share."""

    def __init__(
        self,
        dataset: Dataset,
        data: str | None,
        pipelines: Sequence[Pipeline],
        degradation: Degradation,
        runtime: Runtime,
    ) -> None:
        assert dataset.test is not None
        train, test = dataset.train, dataset.test
        descriptors = {_key(d): d for pipeline in pipelines for d in pipeline.descriptors}
        self._columns = {key: column for column, key in enumerate(descriptors)}
        self._job = job = Job(tuple(d.clone() for d in descriptors.values()), pipelines[0].max_side)
        self._runtime = runtime
        self._seconds: dict[str, float] = {}
        self._scaled: dict[Hashable, tuple[Scaler, Block]] = {}
        self._uses = Counter(
            (_key(descriptor), _key(scaler))
            for pipeline in pipelines
            for descriptor, scaler in zip(pipeline.descriptors, pipeline.scalers, strict=True)
        )

        with stage(self._seconds, "learn"):
            fit_descriptors(job, train.paths, runtime)
        with stage(self._seconds, "extract"):
            self._train = extract_table(job, train.paths, runtime, "Extracting training images")
            self._targets = Targets.of(dataset.classes, train.labels, self._train, runtime.seed)
            tested = extract_table(job, test.paths, runtime, "Extracting test images")
            self._test, duplicates = _without_copies(tested, test, self._train, train)
            self._tested = test.take(self._test.rows)
            self._degraded = None
            if degradation:
                damaging = replace(job, degradation=degradation, seed=runtime.seed)
                strict, label = replace(runtime, strict=True), "Extracting degraded images"
                self._degraded = extract_table(damaging, self._tested.paths, strict, label)
        self._timed = list(sample_images(job, train.paths, TIMED_IMAGES, runtime.seed))
        self._setting = Setting(
            data,
            dataset.classes,
            len(self._train.rows),
            self._tested.paths,
            dataset.skipped + self._train.skipped + tested.skipped,
            duplicates,
            runtime.seed,
            degradation,
        )

    def result(self, pipeline: Pipeline) -> Result:
        columns = [self._columns[_key(descriptor)] for descriptor in pipeline.descriptors]
        descriptors = tuple(self._job.descriptors[column] for column in columns)
        seconds = dict(self._seconds)
        with stage(seconds, "train"):
            scalers, blocks = zip(*map(self._scaled_block, columns, pipeline.scalers), strict=True)
            fitted = replace(pipeline, descriptors=descriptors, scalers=scalers)
            model, labels, predicted = train_on_blocks(fitted, blocks, self._targets, self._runtime)

        def score(table: FeatureTable) -> Scores:
            features = [table.blocks[column] for column in columns]
            return Scores(self._tested.labels, model.probabilities(features, self._runtime.threads))

        with stage(seconds, "test"):
            clean, degraded = score(self._test), score(self._degraded) if self._degraded else None
        remarks = {
            f"{descriptor.name} {remark}": count
            for descriptor, column in zip(descriptors, columns, strict=True)
            for remark, count in (self._train.remarks[column] + self._test.remarks[column]).items()
        }
        return Result(
            self._setting,
            pipeline,
            model.dimensions,
            clean,
            degraded,
            model.cv_accuracy,
            labels,
            predicted,
            model.chosen,
            ms_per_image(descriptors, self._timed),
            seconds,
            remarks,
        )

    def _scaled_block(self, column: int, scaler: Scaler) -> tuple[Scaler, Block]:
        key = _key(self._job.descriptors[column]), _key(scaler)
        self._uses[key] -= 1
        if key not in self._scaled:
            fitted, reuse = scaler.clone(), self._uses[key] > 0
            self._scaled[key] = fitted, fit_scaler(fitted, self._train.blocks[column], reuse=reuse)
        return self._scaled[key] if self._uses[key] else self._scaled.pop(key)


def _without_copies(
    table: FeatureTable, test: Labelled, train_table: FeatureTable, train: Labelled
) -> tuple[FeatureTable, list[LeftOut]]:
    """Leave out the test images whose bytes were trained on."""
    trained_on = dict(zip(train_table.digests, train_table.rows, strict=True))
    copies = [
        LeftOut(test.paths[row], f"the same bytes as {train.paths[trained_on[digest]]}")
        for digest, row in zip(table.digests, table.rows, strict=True)
        if digest in trained_on
    ]
    if len(copies) == len(table.rows):
        raise UsageError(
            "Every test image is unreadable or is also a training image. Test on others."
        )
    if not copies:
        return table, []
    log.info("Leaving out %s also found in training.", counted(len(copies), "test image"))
    return table.take(np.flatnonzero([d not in trained_on for d in table.digests])), copies
