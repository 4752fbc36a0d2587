"""Where labelled photos come from: the DATA argument and the options that go with it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from featfw.samples.folders.data_set import read_data_set, read_test_set
from featfw.samples.folders.inputs import read_inputs
from featfw.samples.folders.names import class_key
from featfw.samples.region_choice import RegionChoice, RegionOptions
from featfw.samples.table import Samples
from featfw.samples.tables.label_table import Columns, read_label_table
from featfw.samples.tables.sheet import is_table
from featfw.support.defaults import DEFAULT_COPIES
from featfw.support.errors import AmbiguousFolderError, UsageError, suggest
from featfw.support.leftovers import scratch_folder
from featfw.support.runtime import Runtime

log = logging.getLogger("featfw")

_TABLES_IN_A_FOLDER = "*.[ct]sv", "*.jsonl", "train/*.[ct]sv", "train/*.jsonl"


class ReadingOptions(RegionOptions, total=False):
    """The keyword arguments, beside DATA, of every command that reads labelled photos.

    They include the `RegionOptions`.

    Attributes:
        class_depth: How many levels down the class folders are. None finds out.
        image_folder: The folder that a table's paths start from.
        path_column: The heading of a table's paths, if it is not an obvious one.
        label_column: The same for its labels.
        group_column: The heading of a column, such as a site, whose values no split may divide.
        copies: "near" keeps near copies on one side of every split; "bytes" only identical files.
    """

    class_depth: int | None
    image_folder: str | Path | None
    path_column: str | None
    label_column: str | None
    group_column: str | None
    copies: str


@dataclass(frozen=True)
class DataSource:
    """A folder or table to train on, or None for the demo; one to test on; and `ReadingOptions`.

    Attributes:
        every_part: Whether no labelled part is left unused, as folds need.
        keep_other_cells: Whether the samples carry a table's other columns along.
    """

    data: str | Path | None
    test: str | Path | None = None
    class_depth: int | None = None
    image_folder: str | Path | None = None
    path_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    copies: str = DEFAULT_COPIES
    every_part: bool = False
    keep_other_cells: bool = False
    regions: RegionChoice = field(default_factory=RegionChoice)

    @classmethod
    def of(
        cls, data: str | Path | None, test: str | Path | None = None, **options: Any
    ) -> DataSource:
        """Return the source that a command's keyword arguments give."""
        regions, others = RegionChoice.taken_from(options)
        return cls(data, test, regions=regions, **others)

    def __post_init__(self) -> None:
        if any(self.columns) and not any(map(is_table, (self.data, self.test, self.regions.boxes))):
            raise UsageError("--images and the column options are for a table, such as labels.csv.")
        if self.group_column and not all(map(is_table, filter(None, (self.data, self.test)))):
            raise UsageError("With --group-column, both DATA and --test must be tables.")

    @property
    def name(self) -> str | None:
        """The DATA argument as text, or None for the synthetic demo."""
        return None if self.data is None else str(self.data)

    @property
    def title(self) -> str:
        """What a report calls the data: the name of its folder or file."""
        return Path(self.name).resolve().name if self.name else "Synthetic demo"

    @property
    def columns(self) -> Columns:
        """The options that concern tables."""
        return Columns(self.image_folder, self.path_column, self.label_column, self.group_column)

    @property
    def copies_sought(self) -> str:
        """Which copies are looked for. No picture of the demo is a near copy of another."""
        return "bytes" if self.data is None and self.copies == "near" else self.copies

    @property
    def options(self) -> dict[str, Any]:
        """The command's options that say how to read `data`, whatever is tested on."""
        return {
            "class_depth": self.class_depth,
            "images": self.image_folder,
            "path_column": self.path_column,
            "label_column": self.label_column,
            "group_column": self.group_column,
            "copies": None if self.copies == DEFAULT_COPIES else self.copies,
            **self.regions.options,
        }

    @contextmanager
    def opened(self, runtime: Runtime, *, testing: bool = True) -> Iterator[Samples]:
        """List the samples. The demo is drawn into a folder that lasts as long as the block."""
        if self.data is not None:
            yield self._read(self.data, testing)
            return
        if self.test is not None:
            raise UsageError("--test needs a folder to train on: featfw run DATA --test DIR.")
        from featfw.samples.demo import draw_demo

        with scratch_folder() as folder:
            draw_demo(folder, runtime.seed, jobs=runtime.threads)
            yield read_data_set(folder)

    def read_to_test(self, path: str | Path, known: Sequence[object]) -> Samples:
        """List the test part of a folder or table, or else all of it, as photos to test on.

        The classes are the `known` ones, as they are spelled there, and then any others.
        """
        if self.regions.boxes or is_table(path):
            found = self._read_table(path) if is_table(path) else self._read_pictures(path)
            found = found.test if found.tested.any() else found
        else:
            keys = {class_key(str(name)) for name in known}
            with _pointing_to_tables(path):
                found = read_test_set(path, keys, self.class_depth, self.regions.masks)
        return replace(found.with_classes(known), tested=np.ones(len(found), bool))

    def _read_table(self, path: str | Path) -> Samples:
        return read_label_table(
            path,
            self.columns,
            boxed=bool(self.regions.boxes),
            every_part=self.every_part,
            keep_other_cells=self.keep_other_cells,
        )

    def _read_pictures(self, path: str | Path) -> Samples:
        """List pictures that need no labels, since their boxes have them."""
        return self._read_table(path) if is_table(path) else read_inputs([path], self.class_depth)

    def _read_folder(self, data: str | Path, test: str | Path | None, testing: bool) -> Samples:
        with _pointing_to_tables(data):
            return read_data_set(
                data,
                test,
                class_depth=self.class_depth,
                testing=testing,
                every_part=self.every_part,
                masks=self.regions.masks,
            )

    def _read(self, data: str | Path, testing: bool) -> Samples:
        if self.regions.boxes:
            whole = self._read_pictures(data)
            if self.test is None:
                return whole if testing else Samples.joined(whole.training)
            test = self.read_to_test(self.test, whole.classes)
            training = whole if self.every_part else whole.training
            return Samples.joined(replace(training, classes=test.classes), test)
        if not (is_table(data) or is_table(self.test)):
            return self._read_folder(data, self.test, testing)
        whole = self._read_table(data) if is_table(data) else self._read_folder(data, None, False)
        classes = [whole.classes[label] for label in np.unique(whole.training.labels)]
        if self.every_part:  # The parts will be pooled, so any of them may bring a class.
            classes = whole.classes
        training, test = whole.training.with_classes(classes), whole.test.with_classes(classes)
        if not testing:
            return Samples.joined(training)
        if self.test is not None:
            training = whole if self.every_part else training
            test = self.read_to_test(self.test, classes)
        if len(test.classes) > len(classes):
            name = test.classes[len(classes)]
            raise UsageError(
                f"The test class '{name}' has no training photos in {data}. "
                f"Add some, or rename or remove it. {suggest(name, classes)}"
            )
        return Samples.joined(training, test)


@contextmanager
def _pointing_to_tables(folder: str | Path) -> Iterator[None]:
    """If a folder does not give its labels by its sub-folders, name a table in it that may."""
    root = Path(folder).expanduser()
    try:
        yield
    except AmbiguousFolderError:
        raise
    except UsageError as error:
        tables = (path for pattern in _TABLES_IN_A_FOLDER for path in sorted(root.glob(pattern)))
        if (table := next(tables, None)) is None:
            raise
        raise UsageError(
            f"{error} If the labels are in {table}, give that table in place of the folder."
        ) from error
    for table in root.glob("metadata.csv"):
        log.warning("The classes are the folders, not those in %s. To use it, give it.", table)
