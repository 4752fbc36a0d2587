"""Finding the files that a table names."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from featfw.images.formats import READABLE_SUFFIXES
from featfw.samples.folders.names import class_key
from featfw.support.errors import UsageError
from featfw.support.text import listed

_TRIED_NAMES = 200


class Locator:
    """Looks for names below one folder, forgiving what spreadsheets and Windows do to them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._indexes: dict[str, dict[str, list[str]]] = {}

    def find(self, name: str) -> str | None:
        """Return the path of the file with this name, or None if there is none."""
        for spelling in dict.fromkeys([name, name.replace("\\", "/")]):
            path = str(self.folder / os.path.expanduser(spelling))  # noqa: PTH111 (it never raises)
            if name and os.path.isfile(path):  # noqa: PTH113 (it never raises)
                return path
        parent, last = os.path.split(path)
        found = self._index(parent).get(_key(last), []) if name else []
        if len(found) > 1:
            raise UsageError(
                f"'{name}' could be {listed(found)}. Write its whole name in the table."
            )
        return os.path.join(parent, found[0]) if found else None  # noqa: PTH118

    def hits(self, names: Sequence[str]) -> int:
        """Return how many of a sample of the names are found."""
        return sum(bool(self.find(name)) for name in names[:: 1 + len(names) // _TRIED_NAMES])

    def _index(self, folder: str) -> dict[str, list[str]]:
        """Return a folder's photos by their names, with and without the ending."""
        if folder not in self._indexes:
            index = self._indexes[folder] = {}
            with suppress(OSError, ValueError):
                for name in sorted(os.listdir(folder or os.curdir)):  # noqa: PTH208
                    stem, suffix = os.path.splitext(name)  # noqa: PTH122
                    for spelling in (name, stem) if suffix.lower() in READABLE_SUFFIXES else ():
                        index.setdefault(_key(spelling), []).append(name)
        return self._indexes[folder]


def _key(name: str) -> str:
    """A spreadsheet drops the zeros before a number, so they do not count. Nor does case."""
    return name.lstrip("0") if name.isdecimal() else class_key(name)
