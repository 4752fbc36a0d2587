"""Keeping compiled kernels on disk, in Numba's own cache.

featfw tells Numba where a kernel's files go, and names them by the kernel's digest. Numba runs
whatever it finds in them, so a checksum is kept beside them, and files that fail it are deleted.
"""

import hashlib
import os
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import numba
from numba.core.caching import UserWideCacheLocator

from featfw.support.kernel_digest import covers_arguments, kernel_digest
from featfw.support.kernel_files import CHECKSUM_SUFFIX, kernel_files, kernel_folders

_MOST_FILES = 3000


class _Entry:
    """The files of one kernel: Numba's index, its code for each signature, and their checksum."""

    def __init__(self, folder: Path, digest: str, options: dict[str, Any]) -> None:
        self.folder, self.digest, self.options = folder, digest, options
        self.checksum_file = folder / f"{digest}{CHECKSUM_SUFFIX}"

    def files(self) -> list[Path]:
        names = os.listdir(self.folder)  # noqa: PTH208 (no Path object for each other kernel)
        return sorted(self.folder / name for name in names if f"-{self.digest}." in name)

    def checksum(self) -> bytes:
        return hashlib.sha256(b"".join(file.read_bytes() for file in self.files())).digest()

    def delete_if_damaged(self) -> None:
        if not self.checksum_file.exists() or self.checksum_file.read_bytes() != self.checksum():
            for file in self.files():
                file.unlink(missing_ok=True)


_entries: WeakKeyDictionary[Any, _Entry] = WeakKeyDictionary()
_choosing_locator = threading.Lock()


class Locator(UserWideCacheLocator):  # type: ignore[misc]
    """Tells Numba the folder and the name of a kernel's files."""

    def __init__(self, function: Any, source_file: str) -> None:
        super().__init__(function, source_file)
        self._entry = _entries[function]

    @classmethod
    def from_function(cls, function: Any, source_file: str) -> Self | None:
        return cls(function, source_file) if function in _entries else None

    def get_cache_path(self) -> str:
        return str(self._entry.folder)

    def get_disambiguator(self) -> str:
        return self._entry.digest

    def get_source_stamp(self) -> str:
        return self._entry.digest


def make_dispatcher(function: Any, options: dict[str, Any]) -> Any:
    """Return `numba.njit` of a function, cached on disk wherever that is safe and possible."""
    digest = kernel_digest(function, options)
    if not digest or not (entry := _open_entry(digest, options)):
        return numba.njit(**options)(function)
    _entries[function] = entry
    # This is the setting NUMBA_CACHE_LOCATOR_CLASSES. The user's own functions keep their locators.
    with _choosing_locator:
        usual = numba.config.CACHE_LOCATOR_CLASSES
        numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.Locator,{usual or 'UserWideCacheLocator'}"
        try:
            return numba.njit(cache=True, **options)(function)
        finally:
            numba.config.CACHE_LOCATOR_CLASSES = usual


def confirm_saved(dispatcher: Any) -> None:
    """Write the checksum of what Numba has just saved, so that later runs use it.

    There is none if the digest does not describe the code, as after a change to a global.
    """
    function = dispatcher.py_func
    entry = _entries.get(function)
    if not entry or kernel_digest(function, entry.options) != entry.digest:
        return
    if all(covers_arguments(function, types) for types in dispatcher.signatures):
        with suppress(OSError):
            entry.checksum_file.write_bytes(entry.checksum())
            files = kernel_files()
            for old in sorted(files, key=lambda file: files[file].st_mtime)[:-_MOST_FILES]:
                old.unlink()


def _open_entry(digest: str, options: dict[str, Any]) -> _Entry | None:
    """Return a kernel's entry in the first folder that can be written, if there is one."""
    for folder in kernel_folders():
        with suppress(OSError):
            folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            entry = _Entry(folder.absolute(), digest, options)
            entry.delete_if_damaged()
            return entry
    return None
