"""Finding the files that a table names."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from featfw.images.formats import READABLE_SUFFIXES
from featfw.samples.folders.names import class_key
from featfw.samples.folders.walk import file_identity, find_images
from featfw.samples.tables.sheet import Sheet
from featfw.support.errors import UsageError
from featfw.support.text import counted, listed

_TOP = "/"  # In the ending of a path, this stands for the folder that is searched.


class Locator:
    """Looks for names in one folder, forgiving what spreadsheets and Windows do to them.

    If it `searches`, a path that is not there is looked for by its last parts, at any depth.
    """

    def __init__(self, folder: Path, *, searches: bool) -> None:
        self.folder, self._searches = folder, searches
        self._listings: dict[str, dict[str, list[str]]] = {}

    def find(self, names: Sequence[str]) -> list[list[str]]:
        """Return the files that each name could mean."""
        found = [self._as_written(name) if name else [] for name in names]
        if not self._searches:
            return found
        most_are_there = 2 * sum(map(bool, found)) > len(found)
        for row, name in enumerate(names):
            # Where bare names are found as they stand, one that is not found is simply missing.
            if name and not found[row] and not (most_are_there and len(_parts(name)) == 1):
                found[row] = self._by_last_parts(name)
        return found

    def _as_written(self, name: str) -> list[str]:
        for spelling in dict.fromkeys([name, name.replace("\\", "/")]):
            path = str(self.folder / os.path.expanduser(spelling))  # noqa: PTH111 (it never raises)
            if os.path.isfile(path):  # noqa: PTH113 (it never raises)
                return [path]
        parent, last = os.path.split(path)
        return [str(Path(parent, file)) for file in self._listing(parent).get(_key(last), [])]

    def _by_last_parts(self, name: str) -> list[str]:
        *folders, last = _parts(name)
        ending: tuple[str, ...] = (_key(last),)
        for folder in map(class_key, reversed(folders)):
            if (folder, *ending) in self._endings:
                ending = folder, *ending
            elif folder in self._folder_names:  # A lost `cat/1.jpg` is not `dog/1.jpg`.
                return []
            else:
                break
        return self._endings.get((_TOP, *ending)) or self._endings.get(ending, [])

    def _listing(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            with suppress(OSError, ValueError):
                for name in sorted(os.listdir(folder or os.curdir)):  # noqa: PTH208
                    for key in _keys(name):
                        listing.setdefault(key, []).append(name)
        return self._listings[folder]

    @cached_property
    def _endings(self) -> dict[tuple[str, ...], list[str]]:
        """The photos at any depth, under each of the endings of their paths."""
        endings: dict[tuple[str, ...], list[str]] = {}
        for path in map(Path, find_images(self.folder)):
            folders = _TOP, *map(class_key, path.parts[len(self.folder.parts) : -1])
            for key in _keys(path.name):
                for start in range(len(folders) + 1):
                    endings.setdefault((*folders[start:], key), []).append(str(path))
        return endings

    @cached_property
    def _folder_names(self) -> set[str]:
        return {ending[0] for ending in self._endings if len(ending) > 1}


class _Reading(NamedTuple):
    """One column, looked for in one folder."""

    column: int
    folder: Path
    names: list[str]
    files: list[list[str]]


def locate(
    sheet: Sheet, columns: dict[int, list[str]], folder: str | Path | None
) -> tuple[int, list[str | None]]:
    """Return which of some columns holds the photos, and each row's file, if it is there."""
    folders = [Path(folder).expanduser()] if folder else [sheet.path.parent, Path()]
    locators = [Locator(each, searches=bool(folder)) for each in dict.fromkeys(folders)]
    readings = [
        _Reading(column, locator.folder, names, locator.find(names))
        for column, names in columns.items()
        for locator in locators
    ]
    best = max(readings, key=_merit)
    if 2 * (missing := best.files.count([])) > len(best.files):
        first = best.names[best.files.index([])]
        raise UsageError(
            f"Of the {counted(len(best.files), 'photo')} in {sheet.path}, {missing:,} cannot be "
            f"found, such as '{first}' at {(best.folder / first).absolute()}. "
            "Give the folder that holds the photos with --images."
        )
    for name, files in zip(best.names, best.files, strict=True):
        if len(files) > 1:
            raise UsageError(
                f"'{name}' could be {listed(files, most=4)}. Write its whole path in {sheet.path}."
            )
    for other in readings:
        if other is not best:
            _check_agreement(sheet, best, other)
    return best.column, [files[0] if files else None for files in best.files]


def names_a_picture(text: str) -> bool:
    """Return whether a path or address has the ending of a picture."""
    return "." in text and bool(_keys(_parts(text)[-1]))


def _merit(reading: _Reading) -> tuple[int, int]:
    return sum(len(files) == 1 for files in reading.files), sum(map(bool, reading.files))


def _check_agreement(sheet: Sheet, best: _Reading, other: _Reading) -> None:
    """Stop if another reading also names a picture in most rows, and in some row another one."""
    rows = [r for r, name in enumerate(other.names) if other.files[r] or names_a_picture(name)]
    if 2 * len(rows) < len(other.names):
        return
    for row in rows:
        name, rivals = other.names[row], other.files[row]
        for file in best.files[row]:
            if file in rivals or file_identity(file) in map(file_identity, rivals):
                continue
            if other.column == best.column and rivals:
                raise UsageError(
                    f"In {sheet.path}, '{name}' could be {file} or {rivals[0]}. Say where the "
                    f"paths start, with --images {best.folder} or --images {other.folder}."
                )
            if other.column != best.column and (rivals or _stem(name) != _stem(file)):
                one, another = sheet.headings[best.column], sheet.headings[other.column]
                raise UsageError(
                    f"In {sheet.path}, {one} and {another} could each hold the photos, and they "
                    f"disagree: one row has '{best.names[row]}' and '{name}'. "
                    "Name one with --path-column, and give the photos' folder with --images."
                )


def _parts(name: str) -> list[str]:
    """Split a path, or an address such as `/files/?d=cats/1.jpg` or `/cats/1.jpg?size=2`."""
    return re.split(r"[/\\](?:\?\w+=)?", unquote(re.sub(r"(?<!/)\?.*", "", name)))


def _stem(name: str) -> str:
    return _key(Path(_parts(name)[-1]).stem)


def _keys(name: str) -> list[str]:
    """Return the keys of a photo's name, with and without its ending. Other files have none."""
    stem, suffix = os.path.splitext(name)  # noqa: PTH122
    return [_key(name), _key(stem)] if suffix.lower() in READABLE_SUFFIXES else []


def _key(name: str) -> str:
    """A spreadsheet drops the zeros before a number, so they do not count. Nor does case."""
    key = class_key(name)
    return key.lstrip("0") if key.isdecimal() else key
