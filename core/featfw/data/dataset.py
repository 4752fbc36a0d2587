"""A labelled data set: which files train, which test, and which were left out and why."""

import hashlib
import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from featfw.data.layout import ClassFolders, split_parts
from featfw.data.splits import check_classes, group_copies, held_out_mask
from featfw.data.walk import children
from featfw.support.arrays import Array
from featfw.support.errors import UsageError, suggest
from featfw.support.text import counted

log = logging.getLogger("featfw")

_LAYOUT = "Give a folder that holds one folder of photos for each class."


class LeftOut(NamedTuple):
    """A file that took no part, and why."""

    path: str
    reason: str


@dataclass(frozen=True)
class Labelled:
    """Image files and the index of each one's class."""

    paths: list[str]
    labels: Array

    def take(self, rows: Array | Sequence[int]) -> "Labelled":
        """Return just these rows."""
        return Labelled([self.paths[row] for row in rows], self.labels[np.asarray(rows, int)])


@dataclass(frozen=True)
class Dataset:
    """Classes, their training files and, once split, their test files."""

    classes: list[str]
    train: Labelled
    test: Labelled | None = None
    skipped: list[LeftOut] = field(default_factory=list)

    def split(self, seed: int) -> "Dataset":
        """Hold out a stratified test part if there is none. Copies of a file stay together."""
        if self.test is not None:
            return self
        groups = _copy_groups(self.train.paths)
        check_classes(self.classes, self.train.labels, groups, least=3)
        is_test = held_out_mask(self.train.labels, groups, seed)
        train, test = (self.train.take(np.flatnonzero(mask)) for mask in (~is_test, is_test))
        return replace(self, train=train, test=test)


def read_dataset(
    data: str | Path, test: str | Path | None = None, *, testing: bool = True
) -> Dataset:
    """List DATA: a folder per class, or `train/` and `test/` that hold those.

    `test` names another folder to test on. Without `testing`, only the training part is read.
    """
    root = Path(data).expanduser()
    parts = split_parts(root)
    if parts and "train" not in parts:
        raise UsageError(f"{root} has {next(iter(parts.values())).name}/ but no train/. {_LAYOUT}")
    train_folder = parts.get("train", root)
    test_folder = parts.get("test", parts.get("val")) if testing else None
    if test is not None:
        test_parts = split_parts(Path(test).expanduser())
        test_folder = test_parts.get("test", test_parts.get("val", Path(test).expanduser()))

    loose: list[str] = []
    if parts:
        folders, loose = children(root)
        unused = ", ".join(f"{f.name}/" for f in folders if f not in (train_folder, test_folder))
        if unused or not testing:
            log.info("Training on %s%s.", train_folder, unused and f"; not using {unused}")
    training = _class_folders(train_folder)
    keys = sorted(training.names)
    classes = [training.names[key] for key in keys]
    train = _labelled(training, keys)
    check_classes(classes, train.labels, np.arange(len(train.paths)))
    loose += training.loose
    tested = None
    if test_folder is not None:
        found = _class_folders(test_folder)
        for key in found.names.keys() - set(keys):
            if found.images[key]:
                raise UsageError(
                    f"The test class '{found.names[key]}' is not in {train_folder}. "
                    f"Add it there, or rename or remove it. {suggest(key, classes)}"
                )
        tested = _labelled(found, keys)
        loose += found.loose
    if loose:
        log.warning(
            "Skipping %s in no class folder, such as %s", counted(len(loose), "image"), loose[0]
        )
    return Dataset(classes, train, tested, [LeftOut(p, "not in a class folder") for p in loose])


def _class_folders(folder: Path) -> ClassFolders:
    found = ClassFolders.read(folder)
    if not any(found.images.values()):
        raise UsageError(f"{folder} has no class folders with images. {_LAYOUT}")
    return found


def _labelled(found: ClassFolders, keys: list[str]) -> Labelled:
    images = [found.images.get(key, []) for key in keys]
    labels = np.repeat(np.arange(len(keys)), [len(paths) for paths in images])
    return Labelled([path for paths in images for path in paths], labels)


def _copy_groups(paths: list[str]) -> Array:
    """Give files with the same bytes the same number, reading only those that share a size."""
    sizes = {}
    for path in paths:
        with suppress(OSError):  # Extraction reports it.
            sizes[path] = Path(path).stat().st_size
    sharing = Counter(sizes.values())
    contents: list[bytes | int] = list(range(len(paths)))  # An unread file is like no other.
    for row, path in enumerate(paths):
        if path in sizes and sharing[sizes[path]] > 1 and Path(path).is_file():
            with suppress(OSError), Path(path).open("rb") as file:
                contents[row] = hashlib.file_digest(file, "sha256").digest()
    return group_copies(contents)
