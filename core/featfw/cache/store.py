"""The SQLite file behind the cache: tables of keys and values, with a limit on its size.

It can only ever save time. Every value carries a checksum, and any failure turns into a miss.
"""

import logging
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import batched
from pathlib import Path
from typing import Literal, Self, get_args

from featfw.support.environment import cache_folder, cache_limit_bytes, file_statuses

type Table = Literal["features", "answers", "files"]
"""Large values, small ones that took as long to make, and the digests of files."""

log = logging.getLogger("featfw")

_CHECKSUM_BYTES = 4
_WAIT_SECONDS = 5
_MOST_VARIABLES = 999  # A statement may have no more in SQLite before 3.32.
# It keeps SQLite's default rollback journal. A write-ahead log needs memory that all its users
# share, which the machines that mount a network home folder do not have.
_SCHEMA = """
    PRAGMA page_size = 4096;
    PRAGMA synchronous = OFF;
    PRAGMA cache_size = -32000;
""" + "".join(
    f"CREATE TABLE IF NOT EXISTS {table} (key BLOB NOT NULL UNIQUE, value BLOB NOT NULL);"
    for table in get_args(Table.__value__)
)
_BYTES_USED = (
    "SELECT (page_count - freelist_count) * page_size "
    "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)
# A small table that takes more than this share of the limit gives up entries before the features.
_SMALL_SHARE = 0.7
_SIGNS_OF_DAMAGE = "SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR", "SQLITE_CONSTRAINT"


def cache_path() -> Path:
    """Return where the cache is: in `FEATFW_CACHE_DIR`, or else the user's cache folder."""
    return cache_folder() / "features-3.sqlite"


def store_files() -> dict[Path, os.stat_result]:
    """Return the cache's files, and those of earlier releases, with their sizes and times."""
    patterns = "features-*.sqlite*", "built-by-featfw/*"
    return file_statuses(file for pattern in patterns for file in cache_folder().glob(pattern))


class Store:
    """One connection to the cache, which threads share. One that is not `enabled` always misses.

    A `temporary` store has a nameless file of its own, which ends with the connection.
    If it is `quiet`, it logs no failure.
    """

    def __init__(
        self, enabled: bool = True, *, temporary: bool = False, quiet: bool = False
    ) -> None:
        self._path = None if temporary else cache_path()
        self._level = logging.DEBUG if quiet else logging.WARNING
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._has_schema = False
        self._first_to_go: list[Table] = []
        if enabled:
            self._limit = cache_limit_bytes()
            with self._guard():
                if self._path:
                    self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._database = sqlite3.connect(
                    self._path or "", timeout=_WAIT_SECONDS, check_same_thread=False
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        """Whether it can hold anything."""
        return self._database is not None

    def get(self, table: Table, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return the intact values that have these keys."""
        stored = []
        with self._guard():
            if keys and (database := self._prepared()):
                for some in batched(keys, _MOST_VARIABLES, strict=False):
                    places = ",".join("?" * len(some))
                    query = f"SELECT key, value FROM {table} WHERE key IN ({places})"
                    stored += database.execute(query, some).fetchall()
        intact = {}
        for key, sealed in stored:
            if isinstance(key, bytes) and isinstance(sealed, bytes):
                value = sealed[_CHECKSUM_BYTES:]
                if sealed.startswith(_checksum(key, value)):
                    intact[key] = value
        return intact

    def put(self, table: Table, values: Mapping[bytes, bytes]) -> None:
        """Store values, and drop the oldest while the file is over its limit."""
        rows = [(key, _checksum(key, value) + value) for key, value in values.items()]
        with self._guard():
            if rows and (database := self._prepared()):
                with database:
                    # A statement takes many rows, since each one hands over the interpreter lock.
                    for some in batched(rows, _MOST_VARIABLES // 2, strict=False):
                        places = ",".join(["(?,?)"] * len(some))
                        fields = [field for row in some for field in row]
                        database.execute(f"INSERT OR REPLACE INTO {table} VALUES {places}", fields)
                    self._trim(database)
                database.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")

    def count(self, table: Table) -> int:
        """Return the number of entries in a table."""
        with self._guard():
            if database := self._prepared():
                return int(database.execute(f"SELECT count(*) FROM {table}").fetchone()[0])
        return 0

    def close(self) -> None:
        """Close the connection. Later calls miss."""
        with self._lock:
            self._disconnect()

    def _disconnect(self) -> None:
        database, self._database = self._database, None
        if database:
            with suppress(sqlite3.Error):
                database.close()

    def _prepared(self) -> sqlite3.Connection | None:
        """Return the connection, if there is one. The schema is retried until no lock stops it."""
        if self._database and not self._has_schema:
            self._database.executescript(_SCHEMA)
            self._has_schema = True
        return self._database

    def _trim(self, database: sqlite3.Connection) -> None:
        while database.execute(_BYTES_USED).fetchone()[0] > self._limit:
            self._first_to_go = self._first_to_go or self._order_of_dropping(database)
            oldest = "DELETE FROM {0} WHERE rowid IN (SELECT rowid FROM {0} ORDER BY 1 LIMIT 64)"
            if not any(database.execute(oldest.format(t)).rowcount for t in self._first_to_go):
                break

    def _order_of_dropping(self, database: sqlite3.Connection) -> list[Table]:
        """Features go first, as they save the least time for their size; but they keep a share."""
        small: list[Table] = ["answers", "files"]
        for table in small:
            (size,) = database.execute(f"SELECT total(length(value) + 80) FROM {table}").fetchone()
            if size > _SMALL_SHARE * self._limit:
                return [table, "features", *small]
        return ["features", *small]

    @contextmanager
    def _guard(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError, UnicodeError) as error:
                code = getattr(error, "sqlite_errorname", "")
                if self._database and code.startswith("SQLITE_BUSY"):
                    # Another run holds the lock for long. This one call misses, and later ones
                    # try again, but without waiting until a write has succeeded.
                    self._database.execute("PRAGMA busy_timeout = 0")
                    return
                # SQLite's message quotes a damaged schema, which need not be text any more.
                is_damaged = isinstance(error, UnicodeError) or code.startswith(_SIGNS_OF_DAMAGE)
                message = "Going on without the feature cache at %s: %s."
                log.log(self._level, message, self._path, "it is damaged" if is_damaged else error)
                self._disconnect()
                if is_damaged and self._path:
                    with suppress(OSError):
                        for file in store_files():  # So that the next job starts a sound one.
                            file.unlink(missing_ok=True)


def _checksum(key: bytes, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key)).to_bytes(_CHECKSUM_BYTES)
