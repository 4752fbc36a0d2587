"""The SQLite file behind the cache: tables of keys and values, with a limit on its size.

It can only ever save time. Every value carries a checksum, and any failure turns into a miss.
"""

import logging
import os
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import batched
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from featfw.support.environment import cache_folder, cache_limit_bytes, file_statuses
from featfw.support.errors import UsageError

type Table = Literal["features", "answers", "files"]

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


class CacheInfo(NamedTuple):
    """What `featfw cache info` shows."""

    path: Path
    entries: int
    size_bytes: int
    limit_bytes: int


def cache_path() -> Path:
    """Return where the cache is: in `FEATFW_CACHE_DIR`, or else the user's cache folder."""
    return cache_folder() / "features-3.sqlite"


def cache_info() -> CacheInfo:
    """Count what the cache holds."""
    entries = 0
    if cache_path().exists():
        try:
            with closing(sqlite3.connect(cache_path(), timeout=_WAIT_SECONDS)) as database:
                (entries,) = database.execute(
                    "SELECT (SELECT count(*) FROM features) + (SELECT count(*) FROM answers)"
                ).fetchone()
        except sqlite3.Error as error:
            raise UsageError(
                f"The cache is unusable ({error}). Run `featfw cache clear`."
            ) from error
    size = sum(status.st_size for status in store_files().values())
    return CacheInfo(cache_path(), entries, size, cache_limit_bytes())


def store_files() -> dict[Path, os.stat_result]:
    """Return the cache's files, and those of earlier releases, with their sizes and times."""
    return file_statuses(cache_folder().glob("features-*.sqlite*"))


class Store:
    """One connection to the cache's file, which threads share. If `quiet`, it logs no failure."""

    def __init__(self, *, quiet: bool = False) -> None:
        self.limit, self._level = cache_limit_bytes(), logging.DEBUG if quiet else logging.WARNING
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._has_schema = False
        self._first_to_go: list[Table] = []
        with self._guard():
            cache_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(
                cache_path(), timeout=_WAIT_SECONDS, check_same_thread=False
            )

    def get(self, table: Table, keys: Sequence[bytes]) -> dict[bytes, bytes]:
        """Return the intact values that have these keys."""
        stored = []
        with self._guard():
            if keys and (database := self._prepared()):
                for some in batched(keys, _MOST_VARIABLES, strict=False):
                    places = ",".join("?" * len(some))
                    query = f"SELECT key, value FROM {table} WHERE key IN ({places})"
                    stored += database.execute(query, some).fetchall()
        return {
            key: value[_CHECKSUM_BYTES:]
            for key, value in stored
            if isinstance(value, bytes)
            and value.startswith(_checksum(key, value[_CHECKSUM_BYTES:]))
        }

    def put(self, tables: Mapping[Table, Mapping[bytes, bytes]]) -> None:
        """Store values, and drop the oldest while the file is over its limit."""
        # A statement takes many rows, since every statement hands over the interpreter lock.
        inserts = []
        for table, rows in tables.items():
            pairs = [(key, _checksum(key, value) + value) for key, value in rows.items()]
            for some in batched(pairs, _MOST_VARIABLES // 2, strict=False):
                places = ",".join(["(?,?)"] * len(some))
                fields = [field for pair in some for field in pair]
                inserts.append((f"INSERT OR REPLACE INTO {table} VALUES {places}", fields))
        with self._guard():
            if inserts and (database := self._prepared()):
                with database:
                    for statement, fields in inserts:
                        database.execute(statement, fields)
                    self._trim(database)
                database.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")

    def close(self) -> None:
        """Close the connection. Later calls miss."""
        with self._lock, suppress(sqlite3.Error):
            database, self._database = self._database, None
            if database:
                database.close()

    def _prepared(self) -> sqlite3.Connection | None:
        """Return the connection, if there is one. The schema is retried until no lock stops it."""
        if self._database and not self._has_schema:
            self._database.executescript(_SCHEMA)
            self._has_schema = True
        return self._database

    def _trim(self, database: sqlite3.Connection) -> None:
        while database.execute(_BYTES_USED).fetchone()[0] > self.limit:
            self._first_to_go = self._first_to_go or self._order_of_dropping(database)
            oldest = "DELETE FROM {0} WHERE rowid IN (SELECT rowid FROM {0} ORDER BY 1 LIMIT 64)"
            if not any(database.execute(oldest.format(t)).rowcount for t in self._first_to_go):
                break

    def _order_of_dropping(self, database: sqlite3.Connection) -> list[Table]:
        """Features go first, as they save the least time for their size; but they keep a share."""
        small: list[Table] = ["answers", "files"]
        for table in small:
            (size,) = database.execute(f"SELECT total(length(value) + 80) FROM {table}").fetchone()
            if size > 0.7 * self.limit:
                return [table, "features", *small]
        return ["features", *small]

    @contextmanager
    def _guard(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                code = getattr(error, "sqlite_errorname", "")
                if self._database and code.startswith("SQLITE_BUSY"):
                    # Another run holds the lock for long. This one call misses, and later ones
                    # try again, but without waiting until a write has succeeded.
                    self._database.execute("PRAGMA busy_timeout = 0")
                    return
                message = "Going on without the feature cache at %s: %s."
                log.log(self._level, message, cache_path(), error)
                database, self._database = self._database, None
                with suppress(sqlite3.Error, OSError):
                    if database:
                        database.close()
                    if code in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                        for file in store_files():  # So that the next job starts a sound one.
                            file.unlink(missing_ok=True)


def _checksum(key: bytes, value: bytes) -> bytes:
    return zlib.crc32(value, zlib.crc32(key)).to_bytes(_CHECKSUM_BYTES)
