"""A matrix that is written once, row by row, and lies on disk if it is large."""

import os
import shutil
import tempfile
import threading
import weakref
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from featfw.features.batch import Column
from featfw.support.arrays import Array
from featfw.support.atomic import NO_ROOM
from featfw.support.environment import cache_folder
from featfw.support.errors import UsageError

MEMORY_BYTES = 128 * 10**6
"""Columns that are made together stay in memory up to this size."""


class DiskMatrix:
    """Rows in a file that has no name, so that nothing is left of it however the process ends.

    It is read and not mapped, because mapped pages would count as the process's own memory.
    """

    def __init__(self, rows: int, column: Column, folder: Path) -> None:
        self.shape = rows, column.length
        self._column, self._folder, self._lock = column, folder, threading.Lock()
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self.shape[0]

    def __setitem__(self, rows: slice, values: Array) -> None:
        try:
            with self._lock:
                self._file.seek(rows.start * self._column.row_bytes)
                self._file.write(np.ascontiguousarray(values, self._column.dtype).data)
                self._file.flush()
        except OSError as error:
            if error.errno in NO_ROOM:
                raise UsageError(
                    f"{self._folder} has no room for the features. {_REMEDY}"
                ) from error
            raise

    def __getitem__(self, rows: Array | slice) -> Array:
        rows = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else np.asarray(rows)
        values = np.empty((len(rows), self.shape[1]), self._column.dtype)
        # Each run of consecutive rows is one read.
        starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
        with self._lock:
            for start, stop in pairwise([*starts, len(rows)]):
                self._file.seek(int(rows[start]) * self._column.row_bytes)
                self._file.readinto(values[start:stop].data)
        return values


type Matrix = Array | DiskMatrix

_REMEDY = "Free some space, or name a folder on a larger disk in TMPDIR."


def new_matrices(
    rows: int, columns: Sequence[Column], memory_bytes: int | None = None
) -> list[Matrix]:
    """Return a matrix for each column, having checked that there is room for them all."""
    size = rows * sum(column.row_bytes for column in columns)
    if size <= (MEMORY_BYTES if memory_bytes is None else memory_bytes):
        return [np.empty((rows, column.length), column.dtype) for column in columns]
    folder = scratch_place()
    if (free := shutil.disk_usage(folder).free) < size:
        raise UsageError(
            f"The features need {size / 1e6:,.0f} MB on disk, and {folder} has "
            f"{free / 1e6:,.0f} MB free. {_REMEDY}"
        )
    return [DiskMatrix(rows, column, folder) for column in columns]


def scratch_place() -> Path:
    """Prefer the cache's folder to the system's temporary one, which is often kept in memory."""
    if not os.environ.get("TMPDIR"):
        with suppress(OSError):
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=cache_folder()).close()
            return cache_folder()
    return Path(tempfile.gettempdir())
