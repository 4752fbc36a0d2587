"""A labelled data set: which files train, which test, and which were left out and why."""

import hashlib
import logging
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from featfw.data.folder import Folder
from featfw.data.folder_names import class_key, plain_role, tidy
from featfw.data.layout import Layout, Part, class_keys, read_held_out, read_layout
from featfw.data.splits import check_classes, group_copies, held_out_mask
from featfw.data.walk import find_images, report_other_media
from featfw.support.arrays import Array
from featfw.support.errors import AmbiguousFolderError, Reading, UsageError, suggest
from featfw.support.text import counted, listed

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
    data: str | Path,
    test: str | Path | None = None,
    *,
    class_depth: int | None = None,
    testing: bool = True,
) -> Dataset:
    """List DATA: a folder per class, or `train/` and `test/` that hold those.

    `test` names another folder to test on. Without `testing`, only the training part is read.
    """
    test_folder = None if test is None else Folder(Path(test).expanduser())
    without = os.path.realpath(test_folder.path) if test_folder else None
    root = Folder(Path(data).expanduser(), without=without)
    layout = read_layout(root, class_depth)
    train = layout.parts[0]
    if test_folder:
        tests = [_given_test_part(test_folder, class_keys(train), class_depth)]
    else:
        tests = _test_parts(layout) if testing else []
    found_test = tests[0].folder.path if tests and not test_folder else None
    if layout.doubts or len(tests) > 1:
        readings = [
            r._replace(test=(r.test or found_test) if testing and not test_folder else None)
            for r in layout.doubts
        ] or [Reading(f"To test on {p.folder.name}", Path(data), p.folder.path) for p in tests]
        raise AmbiguousFolderError(Path(data), readings)
    if train.role is None:
        raise UsageError(f"{train.folder.path} has a part to test on, but no train/. {_LAYOUT}")

    names: dict[str, str] = {}
    for name, _ in train.classes:
        names.setdefault(class_key(name), tidy(name))
    keys = sorted(names)
    classes = [names[key] for key in keys]
    other_media: Counter[str] = Counter()
    trained, *tested = (_labelled(part, keys, train, other_media) for part in (train, *tests))
    check_classes(classes, trained.labels, np.arange(len(trained.paths)))
    _say_what_was_understood(layout, classes, tests, testing)
    report_other_media(other_media)
    above = {
        f: None for part in (train, *tests) for c in part.classes for f in c.folder.ancestors()
    }
    loose = [image for folder in above for image in folder.images]
    if loose:
        log.warning(
            "Skipping %s in no class folder, such as %s", counted(len(loose), "image"), loose[0]
        )
    skipped = [LeftOut(path, "not in a class folder") for path in loose]
    return Dataset(classes, trained, tested[0] if tested else None, skipped)


def _test_parts(layout: Layout) -> list[Part]:
    """Return the labelled parts with the best claim to be tested on."""
    for role in ("test", "val"):
        if parts := [part for part in layout.parts if part.role == role and part.classes]:
            return [part for part in parts if plain_role(part.folder.name)] or parts
    return []


def _given_test_part(folder: Folder, known: set[str], class_depth: int | None) -> Part:
    layout = read_layout(folder, class_depth)
    if class_depth is not None:
        return layout.parts[0]
    return (_test_parts(layout) or [read_held_out(folder, "test", known)])[0]


def _labelled(part: Part, keys: list[str], train: Part, other_media: Counter[str]) -> Labelled:
    """List the images of a part, in the order of the training classes' `keys`."""
    images: dict[str, list[str]] = {key: [] for key in keys}
    for name, folder in part.classes:
        found = find_images(folder.path, other_media)
        if found and class_key(name) not in images:
            raise UsageError(
                f"The test class '{tidy(name)}' is not in {train.folder.path}. "
                f"Add it there, or rename or remove it. {suggest(class_key(name), keys)}"
            )
        images.get(class_key(name), []).extend(found)
    if not any(images.values()):
        raise UsageError(f"{part.folder.path} has no class folders with images. {_LAYOUT}")
    labels = np.repeat(np.arange(len(keys)), [len(paths) for paths in images.values()])
    return Labelled([path for paths in images.values() for path in paths], labels)


def _say_what_was_understood(
    layout: Layout, classes: list[str], tests: list[Part], testing: bool
) -> None:
    """Log one line, unless DATA simply holds a folder of photos for each class."""
    train, *others = layout.parts
    at_top = all(len(list(folder.ancestors())) == 1 for _, folder in train.classes)
    if at_top and not others and not all(folder.topics for _, folder in train.classes):
        return
    clauses = [f"Training on {listed(classes, most=4)} in {_place(train)}"]
    if testing:
        clauses.append(f"testing on {_place(tests[0]) if tests else 'a share of those photos'}")
    unused = [
        _place(part) + ("" if part.classes or not part.role else " (it has no labelled photos)")
        for part in others
        if part not in tests
    ]
    if unused:
        clauses.append(f"not using {listed(unused, most=4)}")
    log.info("%s.", "; ".join(clauses))


def _place(part: Part) -> str:
    """Return where a part's classes are: `data/train`, or `data/*/train` if within each class."""
    name, folder = part.classes[0] if part.classes else ("", part.folder)
    return str(
        part.folder.path / "*" / folder.name if name not in ("", folder.name) else part.folder.path
    )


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
