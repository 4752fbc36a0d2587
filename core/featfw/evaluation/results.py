"""What `run` and `compare` return."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from featfw.evaluation.metrics import Scores, paired_p_value
from featfw.images.degrade import Degradation
from featfw.learning.pipeline import Pipeline
from featfw.samples.source import DataSource
from featfw.samples.table import LeftOut
from featfw.search.copy_check import Twins
from featfw.support.command_line import command_line
from featfw.support.text import valid_unicode

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Setting:
    """What all the pipelines of one experiment share.

    Attributes:
        test_paths: The test images, in the order of every result's scores.
        n_test_groups: How many they are, if copies of one another count once.
        duplicates: Test files that were left out because they are copies of training files.
        conflicts: Copies with different labels.
    """

    source: DataSource
    classes: list[str]
    n_train: int
    test_paths: list[str]
    n_test_groups: int
    skipped: list[LeftOut]
    duplicates: list[Twins]
    conflicts: list[Twins]
    seed: int
    degradation: Degradation

    @property
    def data(self) -> str | None:
        """The DATA argument, or None for the synthetic demo."""
        return None if self.source.data is None else str(self.source.data)

    def command(self, name: str, options: dict[str, Any]) -> str:
        """Return the command that repeats the experiment, given the options of its pipelines."""
        damage = {name: value or None for name, value in vars(self.degradation).items()}
        shared = {"test": self.source.test, **self.source.options, **damage, "seed": self.seed}
        return command_line([name, self.data], options | shared)


@dataclass(frozen=True)
class Result:
    """One pipeline, trained and tested.

    Attributes:
        test: The figures on the test images: `test.accuracy`, `test.confusion` and so on.
        degraded: The same on degraded test images, if any degradation was asked for.
        cv_accuracy: The cross-validated balanced accuracy on the training images.
        cv: The out-of-fold probabilities that it comes from.
        chosen: For each classifier, the settings that cross-validation chose.
        ms_per_image: The descriptors' time on one decoded image on one core, never cached.
        seconds: The wall time of each stage. A comparison's rows share all but the last two.
        remarks: On how many images the descriptors made each remark.
    """

    setting: Setting
    pipeline: Pipeline
    dimensions: int
    test: Scores
    degraded: Scores | None
    cv_accuracy: float
    cv: Scores
    chosen: list[dict[str, Any]]
    ms_per_image: float
    seconds: dict[str, float]
    remarks: dict[str, int]

    @property
    def accuracy(self) -> float:
        """The test accuracy, from 0 to 1."""
        return self.test.accuracy

    def to_json(self) -> dict[str, Any]:
        """Return what `featfw run --json` prints."""
        setting = self.setting
        classes = [valid_unicode(name) for name in setting.classes]
        degraded = self.degraded and vars(setting.degradation) | self.degraded.to_json(classes)
        return {
            "pipeline": self.pipeline.to_json(),
            "synthetic": setting.data is None,
            "seed": setting.seed,
            "classes": classes,
            "dimensions": self.dimensions,
            "n_train": setting.n_train,
            "n_test": len(setting.test_paths),
            "n_test_groups": setting.n_test_groups,
            "copies": setting.source.copies,
            **self.test.to_json(classes),
            "degraded": degraded,
            "cv_accuracy": self.cv_accuracy,
            "chosen": self.chosen,
            "ms_per_image": self.ms_per_image,
            "seconds": self.seconds,
            "remarks": self.remarks,
            "skipped": _files(setting.skipped),
            "duplicates": _files(setting.duplicates),
            "conflicts": _files(setting.conflicts),
        }


@dataclass(frozen=True)
class Comparison:
    """Results on one split, best first by cross-validation."""

    rows: list[Result]

    @cached_property
    def p_values(self) -> list[float]:
        """For each row, the paired test of its cross-validated predictions against the first's."""
        best = self.rows[0].cv
        return [
            paired_p_value(best.labels, best.predicted, row.cv.predicted, best.groups)
            for row in self.rows
        ]

    @property
    def ties(self) -> list[bool]:
        """For each row, whether that test cannot tell it from the first."""
        return [p_value >= SIGNIFICANCE for p_value in self.p_values]

    @property
    def train_command(self) -> str:
        """The command that trains the first row's pipeline."""
        setting, pipeline = self.rows[0].setting, self.rows[0].pipeline
        last = {"seed": setting.seed or None, "output": "model.featfw"}
        words = "train", setting.data or "YOUR_FOLDER"
        return command_line(words, pipeline.choices | setting.source.options | last)

    def to_json(self) -> dict[str, Any]:
        """Return what `featfw compare --json` prints."""
        rows = zip(self.rows, self.p_values, self.ties, strict=True)
        return {
            "rows": [row.to_json() | {"p_value": p, "ties_with_best": tie} for row, p, tie in rows],
            "train_command": self.train_command,
        }


def _files(files: Sequence[LeftOut | Twins]) -> list[dict[str, str]]:
    return [{"path": valid_unicode(f.path), "reason": valid_unicode(f.reason)} for f in files]
