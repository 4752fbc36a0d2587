"""The feature cache: one SQLite row for each image and descriptor.

It can only ever save time. Every row carries a checksum, and any failure turns into a miss.
"""

import hashlib
import logging
import sqlite3
import struct
import threading
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from featfw.support.environment import cache_folder, whole_number
from featfw.support.errors import UsageError

DEFAULT_LIMIT_MB = 2048

log = logging.getLogger("featfw")

_HEADER = struct.Struct("<II")  # The checksum, and the length of the remarks before the values.
_WAIT_SECONDS = 5
# It keeps SQLite's default rollback journal. A write-ahead log needs memory that all its users
# share, which the machines that mount a network home folder do not have.
_SCHEMA = """
    PRAGMA page_size = 16384;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS features (key BLOB NOT NULL UNIQUE, value BLOB NOT NULL);
"""


class Row(NamedTuple):
    """One descriptor's output for one image."""

    values: bytes
    remarks: list[str]


class CacheInfo(NamedTuple):
    """What `featfw cache info` shows."""

    path: Path
    entries: int
    size_bytes: int
    limit_bytes: int


def cache_path() -> Path:
    """Return where the cache is: in `FEATFW_CACHE_DIR`, or else the user's cache folder."""
    return cache_folder() / "features-2.sqlite"


def cache_info() -> CacheInfo:
    """Count what the cache holds."""
    entries = 0
    if cache_path().exists():
        try:
            with closing(sqlite3.connect(cache_path(), _WAIT_SECONDS)) as database:
                (entries,) = database.execute("SELECT count(*) FROM features").fetchone()
        except sqlite3.Error as error:
            raise UsageError(
                f"The cache is unusable ({error}). Run `featfw cache clear`."
            ) from error
    return CacheInfo(cache_path(), entries, sum(_file_sizes().values()), _limit_bytes())


def clear_cache() -> int:
    """Delete the cache, and those of earlier releases, and return the bytes freed."""
    sizes = _file_sizes()
    for file in sizes:
        file.unlink(missing_ok=True)
    return sum(sizes.values())


def row_key(descriptor_key: bytes, image_digest: bytes) -> bytes:
    """Return the key of one row. Rows of one image sort together, so they share index pages."""
    return image_digest[:8] + hashlib.sha256(descriptor_key + image_digest).digest()[:16]


def _file_sizes() -> dict[Path, int]:
    sizes = {}
    for file in cache_folder().glob("features-*.sqlite*"):
        with suppress(FileNotFoundError):  # Another run's journal comes and goes.
            sizes[file] = file.stat().st_size
    return sizes


def _limit_bytes() -> int:
    return whole_number("FEATFW_CACHE_MB", DEFAULT_LIMIT_MB) * 10**6


class FeatureCache:
    """One job's connection to the cache, which its threads share."""

    def __init__(self) -> None:
        self._limit = _limit_bytes()
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._has_schema = False
        with self._guard():
            cache_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._database = sqlite3.connect(cache_path(), _WAIT_SECONDS, check_same_thread=False)

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Row]:
        """Return the intact rows that have these keys."""
        query = f"SELECT key, value FROM features WHERE key IN ({','.join('?' * len(keys))})"
        stored = []
        with self._guard():
            if database := self._prepared():
                stored = database.execute(query, keys).fetchall()
        return {key: row for key, value in stored if (row := _unpack(key, value))}

    def put(self, rows: dict[bytes, Row]) -> None:
        """Store rows, and drop the oldest while the cache is over its limit."""
        fields = [field for key, row in rows.items() for field in (key, _pack(key, row))]
        insert = f"INSERT OR REPLACE INTO features VALUES {','.join(['(?,?)'] * len(rows))}"
        with self._guard():
            if rows and (database := self._prepared()):
                with database:
                    database.execute(insert, fields)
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
        used = (
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        oldest = (
            "DELETE FROM features WHERE rowid IN (SELECT rowid FROM features ORDER BY 1 LIMIT 64)"
        )
        while database.execute(used).fetchone()[0] > self._limit:
            if not database.execute(oldest).rowcount:
                break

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
                log.warning("Going on without the feature cache at %s: %s.", cache_path(), error)
                database, self._database = self._database, None
                with suppress(sqlite3.Error, OSError):
                    if database:
                        database.close()
                    if code in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                        clear_cache()  # So that the next job starts a sound one.


def _pack(key: bytes, row: Row) -> bytes:
    remarks = "\0".join(row.remarks).encode()
    body = remarks + row.values
    return _HEADER.pack(_checksum(key, len(remarks), body), len(remarks)) + body


def _unpack(key: object, value: object) -> Row | None:
    if not (isinstance(key, bytes) and isinstance(value, bytes) and len(value) >= _HEADER.size):
        return None
    checksum, length = _HEADER.unpack_from(value)
    body = value[_HEADER.size :]
    if checksum != _checksum(key, length, body):
        return None
    return Row(body[length:], body[:length].decode().split("\0") if length else [])


def _checksum(key: bytes, length: int, body: bytes) -> int:
    return zlib.crc32(body, zlib.crc32(key, length))
