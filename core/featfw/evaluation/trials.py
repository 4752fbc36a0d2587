"""Testing one model on one test part, and adding such trials up to a result."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from featfw.evaluation.metrics import Scores
from featfw.evaluation.results import Result, Setting
from featfw.evaluation.timing import Timer
from featfw.features.damage import Damage, spec_of
from featfw.features.table import Features
from featfw.learning.model import Model
from featfw.learning.pipeline import Pipeline
from featfw.samples.table import Samples
from featfw.support.arrays import Array
from featfw.support.runtime import Stopwatch


class Trial(NamedTuple):
    """What one model made of the photos in these rows. The model itself is not kept.

    `cv_accuracy` is the model's own, from its training photos alone.
    """

    origins: Array
    clean: Array
    degraded: list[Array]
    cv_accuracy: float
    chosen: list[dict[str, Any]]
    seconds: dict[str, float]


class Summary(NamedTuple):
    """What is the same in all the trials of a pipeline, and so is taken from the first."""

    dimensions: int
    ms_per_image: float
    remarks: dict[str, int]
    cv: Scores | None


class Tester:
    """Tests models on the test part of `samples`, whose features are there already."""

    def __init__(self, samples: Samples, features: Features, damages: tuple[Damage, ...]) -> None:
        self._samples, self._features, self._test = samples, features, samples.test
        self._timer = Timer(features, samples.training or samples)
        self._damages = damages
        self._degraded = features.degraded(self._test, damages) if damages else features

    def trial(self, model: Model, training_seconds: float = 0) -> Trial:
        """Test a model on the clean photos, and on degraded ones if they were asked for."""
        with (stopwatch := Stopwatch()).stage("test"):
            clean = _probabilities(model, self._test, self._features)
            degraded = [
                _probabilities(model, self._degraded.samples, self._degraded, damage)
                for damage in range(len(self._damages))
            ]
        seconds = {"train": training_seconds} | stopwatch.seconds
        return Trial(self._test.origins, clean, degraded, model.cv_accuracy, model.chosen, seconds)

    def summary(self, model: Model, cv: Scores | None) -> Summary:
        """Time a model's descriptors, and count their remarks on all the photos."""
        remarks = {
            f"{descriptor.name} {remark}": count
            for descriptor in model.descriptors
            for remark, count in self._features.remarks(descriptor, self._samples).items()
        }
        return Summary(model.dimensions, self._timer.ms_per_image(model.descriptors), remarks, cv)


def add_up(
    setting: Setting,
    pipeline: Pipeline,
    summary: Summary,
    trials: Sequence[Trial],
    seconds: dict[str, float],
) -> Result:
    """Return the result of trials that together test each photo of the setting once a repeat."""
    tested, repeats = setting.tested, setting.protocol.repeats
    # Sorting by photo leaves each one's repeats side by side, in their order.
    by_photo = np.argsort(np.concatenate([trial.origins for trial in trials]), kind="stable")
    order = by_photo.reshape(-1, repeats).T.ravel()

    def scores(probabilities: list[Any]) -> Scores:
        return Scores(
            np.tile(tested.labels, repeats),
            np.concatenate(probabilities)[order],
            np.tile(tested.groups, repeats),
            copies=None if tested.declared is None else np.tile(setting.copy_groups, repeats),
            from_folds=bool(setting.protocol.folds),
            repeats=repeats,
        )

    clean = scores([trial.clean for trial in trials])
    degraded = {
        spec_of(damage): scores([trial.degraded[place] for trial in trials])
        for place, damage in enumerate(setting.protocol.damages)
    }
    choices = Counter(repr(trial.chosen) for trial in trials)
    totals = {stage: sum(trial.seconds[stage] for trial in trials) for stage in trials[0].seconds}
    return Result(
        setting,
        pipeline,
        summary.dimensions,
        clean,
        degraded,
        clean.balanced_accuracy if setting.protocol.folds else trials[0].cv_accuracy,
        clean if setting.protocol.folds else summary.cv,
        max((trial.chosen for trial in trials), key=lambda chosen: choices[repr(chosen)]),
        summary.ms_per_image,
        seconds | totals,
        summary.remarks,
    )


def ranked(results: Sequence[Result], trials: Sequence[Sequence[Trial]]) -> list[Result]:
    """Return results best first by cross-validation, given the trials of each.

    Over folds, the score that made a pipeline the best of many flatters it. So the choice is made
    again within each fold's training photos, and the first row is tested by those winners' answers.
    This is nested cross-validation.
    """
    best, *others = sorted(results, key=lambda result: (-result.cv_accuracy, result.dimensions))
    if not (others and best.setting.protocol.folds):
        return [best, *others]
    winners, winning_trials = Counter[str](), []
    for fold in zip(*trials, strict=True):
        winner, trial = min(
            zip(results, fold, strict=True),
            key=lambda pair: (-pair[1].cv_accuracy, pair[0].dimensions),
        )
        winners[winner.pipeline.label] += 1
        winning_trials.append(trial)
    summary = Summary(best.dimensions, best.ms_per_image, best.remarks, None)
    nested = add_up(best.setting, best.pipeline, summary, winning_trials, {})
    first = replace(
        best, test=nested.test, degradations=nested.degradations, fold_winners=dict(winners)
    )
    return [first, *others]


def _probabilities(model: Model, samples: Samples, features: Features, damage: int = 0) -> Array:
    blocks = [features.block(descriptor, samples, damage) for descriptor in model.descriptors]
    return model.probabilities(blocks, features.runtime.threads)
