"""What `run` and `compare` return."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from featfw.evaluation.metrics import Scores, paired_p_value
from featfw.features.damage import Damage, Degradation, DegraderSpecs, choose_damages, spec_of
from featfw.learning.pipeline import Pipeline
from featfw.registry.lookup import RegistryPath
from featfw.samples.source import DataSource
from featfw.samples.table import LeftOut, Samples
from featfw.search.copy_check import LikePhotos
from featfw.support.arrays import Array
from featfw.support.errors import UsageError
from featfw.support.text import command_line, valid_unicode

SIGNIFICANCE = 0.05
MAX_FOLDS, MAX_REPEATS = 100, 100


@dataclass(frozen=True)
class Protocol:
    """How pipelines are tested: with which damage besides, and on folds or else on one split.

    Attributes:
        damages: That of `degradation`, if it does any, and then those that `--degrade` names.
    """

    degradation: Degradation
    damages: tuple[Damage, ...] = ()
    folds: int | None = None
    repeats: int = 1

    @classmethod
    def of(
        cls,
        degradation: Degradation | None,
        degrade: DegraderSpecs,
        registry: RegistryPath,
        folds: int | None = None,
        repeats: int = 1,
    ) -> Protocol:
        """Return the protocol that a command's arguments ask for."""
        degradation = degradation or Degradation()
        return cls(degradation, choose_damages(degradation, degrade, registry), folds, repeats)

    @property
    def named_damages(self) -> list[str]:
        """The specs of the damages that `--degrade` asked for."""
        return [spec_of(damage) for damage in self.damages[bool(self.degradation) :]]

    @property
    def options(self) -> dict[str, Any]:
        """The options that ask for it."""
        return {
            "folds": self.folds,
            "repeats": self.repeats if self.repeats > 1 else None,
            **{name: value or None for name, value in vars(self.degradation).items()},
            "degrade": self.named_damages or None,
        }

    def __post_init__(self) -> None:
        if self.folds is not None and not 2 <= self.folds <= MAX_FOLDS:
            raise UsageError(f"--folds must be from 2 to {MAX_FOLDS}, not {self.folds}.")
        if not 1 <= self.repeats <= MAX_REPEATS:
            raise UsageError(f"--repeats must be from 1 to {MAX_REPEATS}, not {self.repeats}.")
        if self.repeats > 1 and not self.folds:
            raise UsageError("--repeats repeats the folds. Add --folds 5.")


@dataclass(frozen=True)
class Setting:
    """What all the pipelines of one experiment share.

    Attributes:
        n_train: The number of training images; with folds, its mean.
        tested: The test images, in the order of every result's scores.
        duplicates: Test files that were left out because training has a copy, or their group.
        conflicts: Copies with different labels.
        copy_groups: For each test image, a number that only its copies share.
        joined_groups: The names of declared groups that copies join into one.
        unknown_classes: For a saved model, the number of images in each class that it lacks.
        training_images: For a saved model that can tell, how many of the images it learned from.
            They are not among the tested ones, unless `is_training_accuracy`.
    """

    source: DataSource
    protocol: Protocol
    n_train: int
    tested: Samples
    skipped: list[LeftOut]
    duplicates: list[LikePhotos]
    conflicts: list[LikePhotos]
    seed: int
    _: KW_ONLY
    copy_groups: Array
    joined_groups: list[list[str]]
    unknown_classes: dict[str, int] | None = None
    training_images: int | None = None
    is_training_accuracy: bool = False

    @property
    def classes(self) -> list[str]:
        """The names of the classes."""
        return self.tested.classes

    @property
    def untested_classes(self) -> list[str]:
        """The classes without a test image, of which the figures say nothing."""
        tested = set(self.tested.labels.tolist())
        return [name for label, name in enumerate(self.classes) if label not in tested]

    @property
    def degradation(self) -> Degradation:
        """The damage that the test images were also tested with."""
        return self.protocol.degradation

    @cached_property
    def test_paths(self) -> list[str]:
        """The paths of the test images."""
        return [self.tested.name(row) for row in range(len(self.tested))]

    @property
    def n_test_groups(self) -> int:
        """The number of groups that the test images are in."""
        return len(set(self.tested.groups.tolist()))

    def command(self, name: str, options: dict[str, Any]) -> str:
        """Return the command that repeats the experiment, given the options of its pipelines."""
        shared = {"test": self.source.test, **self.source.options, **self.protocol.options}
        shared["seed"] = self.seed
        return command_line([name, self.source.name], options | shared)


@dataclass(frozen=True)
class Result:
    """One pipeline, trained and tested.

    Attributes:
        test: The figures on the test images: `test.accuracy`, `test.confusion` and so on.
        degradations: The same on degraded test images, under the spec of each damage.
        cv_accuracy: The cross-validated balanced accuracy in training, or over the folds.
        cv: The out-of-fold probabilities that it comes from; a saved model has none.
        chosen: For each classifier, the settings that cross-validation chose (most often).
        ms_per_image: The descriptors' time on one decoded image on one core, never cached.
        seconds: The wall time of each stage. A comparison's rows share all but the last two.
        remarks: On how many images the descriptors made each remark.
        fold_winners: For the first row of a comparison over folds, how many folds chose each
            pipeline. Its `test` and `degradations` then come from those winners.
    """

    setting: Setting
    pipeline: Pipeline
    dimensions: int
    test: Scores
    degradations: dict[str, Scores]
    cv_accuracy: float
    cv: Scores | None
    chosen: list[dict[str, Any]]
    ms_per_image: float
    seconds: dict[str, float]
    remarks: dict[str, int]
    fold_winners: dict[str, int] | None = None

    @property
    def accuracy(self) -> float:
        """The test accuracy, from 0 to 1."""
        return self.test.accuracy

    @property
    def degraded(self) -> Scores | None:
        """The figures with the damage of `--noise` and `--blur`, if that was asked for."""
        return next(iter(self.degradations.values())) if self.setting.degradation else None

    @property
    def named_degradations(self) -> dict[str, Scores]:
        """The `degradations` that `--degrade` asked for."""
        return {spec: self.degradations[spec] for spec in self.setting.protocol.named_damages}

    @property
    def group_accuracies(self) -> list[tuple[str, int, float]]:
        """The name of each declared group, its number of test images, and its accuracy."""
        if (declared := self.setting.tested.declared) is None:
            return []
        names, groups = np.unique(declared.astype(str), return_inverse=True)
        is_right = (self.test.labels == self.test.predicted).reshape(-1, len(groups)).mean(axis=0)
        counts = np.bincount(groups)
        shares = np.bincount(groups, is_right) / counts
        return [
            row
            for row in zip(names.tolist(), counts.tolist(), shares.tolist(), strict=True)
            if row[0]
        ]

    def to_json(self) -> dict[str, Any]:
        """Return what `featfw run --json` prints."""
        setting = self.setting
        classes = [valid_unicode(name) for name in setting.classes]
        degraded = self.degraded and vars(setting.degradation) | self.degraded.to_json(classes)
        return {
            "pipeline": self.pipeline.to_json(),
            "synthetic": setting.source.name is None,
            "seed": setting.seed,
            "classes": classes,
            "untested_classes": list(map(valid_unicode, setting.untested_classes)),
            "dimensions": self.dimensions,
            "n_train": setting.n_train,
            "n_test": len(setting.test_paths),
            "n_test_groups": setting.n_test_groups,
            "folds": setting.protocol.folds,
            "repeats": setting.protocol.repeats,
            "copies": setting.source.copies_sought,
            "regions": setting.source.regions.words or None,
            "accuracy_kind": f"{'training' if setting.is_training_accuracy else 'test'} accuracy",
            **self.test.to_json(classes),
            "degraded": degraded,
            "degradations": [
                {"spec": spec, **scores.to_json(classes)}
                for spec, scores in self.degradations.items()
            ],
            "per_group_accuracy": {
                valid_unicode(n): share for n, _, share in self.group_accuracies
            },
            "cv_accuracy": self.cv_accuracy,
            "chosen": self.chosen,
            "ms_per_image": self.ms_per_image,
            "seconds": self.seconds,
            "remarks": self.remarks,
            "skipped": files_to_json(setting.skipped),
            "duplicates": files_to_json(setting.duplicates),
            "conflicts": files_to_json(setting.conflicts),
            "joined_groups": [list(map(valid_unicode, names)) for names in setting.joined_groups],
            "training_images": setting.training_images,
            "unknown_classes": {
                valid_unicode(name): n for name, n in (setting.unknown_classes or {}).items()
            },
        }


@dataclass(frozen=True)
class Comparison:
    """Results on one split, best first by cross-validation."""

    rows: list[Result]

    @cached_property
    def p_values(self) -> list[float]:
        """For each row, the paired test of its cross-validated predictions against the first's."""
        validated = [row.cv or row.test for row in self.rows]
        return [paired_p_value(validated[0], scores) for scores in validated]

    @property
    def ties(self) -> list[bool]:
        """For each row, whether that test cannot tell it from the first."""
        return [p_value >= SIGNIFICANCE for p_value in self.p_values]

    @property
    def train_command(self) -> str:
        """The command that trains the first row's pipeline."""
        setting, pipeline = self.rows[0].setting, self.rows[0].pipeline
        last = {"seed": setting.seed or None, "output": "model.featfw"}
        words = "train", setting.source.name or "YOUR_FOLDER"
        return command_line(words, pipeline.choices | setting.source.options | last)

    def to_json(self) -> dict[str, Any]:
        """Return what `featfw compare --json` prints."""
        rows = zip(self.rows, self.p_values, self.ties, strict=True)
        return {
            "rows": [row.to_json() | {"p_value": p, "ties_with_best": tie} for row, p, tie in rows],
            "fold_winners": self.rows[0].fold_winners,
            "train_command": self.train_command,
        }


def files_to_json(files: Sequence[LeftOut | LikePhotos]) -> list[dict[str, str]]:
    """Return each file's path and reason."""
    return [{"path": valid_unicode(f.path), "reason": valid_unicode(f.reason)} for f in files]
