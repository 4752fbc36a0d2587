"""Caching whatever is not a photo's features, such as thumbnails, codebooks and networks."""

import hashlib
import io
from collections.abc import Callable, Sequence

from featfw.cache.store import Store, Table
from featfw.support.arrays import pieces
from featfw.support.runtime import Runtime
from featfw.support.threads import ordered_map

_AT_ONCE = 256
# SQLite copies a value several times, so a large one is kept in parts.
_PART_BYTES = 2**20


class CacheTable:
    """Values of one kind, each under a key, such as a photo's digest.

    `topic` must cover all else that they depend on.
    """

    def __init__(self, topic: bytes, runtime: Runtime, table: Table = "answers") -> None:
        self._topic, self._runtime, self._table = topic, runtime, table

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]:
        """Return the value under each key, or else None."""
        keys = self._within_topic(keys)
        with Store(self._runtime.cache, quiet=True) as store:
            found = store.get(self._table, keys)
        return [found.get(key) for key in keys]

    def put(self, keys: Sequence[bytes], values: Sequence[bytes]) -> None:
        """Keep a value under each key."""
        with Store(self._runtime.cache, quiet=True) as store:
            store.put(self._table, dict(zip(self._within_topic(keys), values, strict=True)))

    def get_or_compute(
        self, keys: Sequence[bytes], compute: Callable[[int], bytes], label: str
    ) -> list[bytes]:
        """Return the value under each key. `compute` is given the position of a missing one.

        It runs on several threads, and returns b"" for a failure, which is not kept.
        """
        values = dict(zip(keys, self.get(keys), strict=True))
        missing = list({key: row for row, key in enumerate(keys) if values[key] is None}.values())
        with self._runtime.progress(label, len(missing)) as advance:
            for piece in pieces(len(missing), _AT_ONCE):
                new = {}
                computed = ordered_map(compute, missing[piece], self._runtime.threads)
                for row, value in zip(missing[piece], computed, strict=True):
                    advance(1)
                    if value:
                        new[keys[row]] = values[keys[row]] = value
                self.put(list(new), list(new.values()))
        return [values[key] or b"" for key in keys]

    def _within_topic(self, keys: Sequence[bytes]) -> list[bytes]:
        return [hashlib.sha256(self._topic + key).digest()[:20] for key in keys]


def cached_bytes(name: str, key: str, make: Callable[[], bytes]) -> bytes:
    """Return `make()`, or what it returned in an earlier run with this name and key."""
    topic = hashlib.sha256(repr((name, key)).encode()).digest()
    with Store(quiet=True) as store:
        if (content := _joined_parts(store, topic)) is None:
            content = make()
            for part in pieces(len(content), _PART_BYTES):
                store.put("features", {topic + part.start.to_bytes(8): content[part]})
            store.put("features", {topic: len(content).to_bytes(8)})
    return content


def _joined_parts(store: Store, topic: bytes) -> bytes | None:
    """Return the content whose length is under `topic`, and whose parts are under their offsets."""
    if not (length := store.get("features", [topic]).get(topic)):
        return None
    content = io.BytesIO()
    while content.tell() < int.from_bytes(length):
        key = topic + content.tell().to_bytes(8)
        if not (part := store.get("features", [key]).get(key)):
            return None
        content.write(part)
    return content.getvalue()
