"""Caching small facts about a photo, or about a pair of photos, by their content."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing

from featfw.features.store import Store, Table
from featfw.support.arrays import pieces
from featfw.support.runtime import Runtime
from featfw.support.threads import ordered_map

_AT_ONCE = 256


class Notes:
    """Facts of one kind. `topic` must cover all that they depend on, apart from the photos."""

    def __init__(self, topic: bytes, runtime: Runtime, table: Table = "answers") -> None:
        self._topic, self._runtime, self._table = topic, runtime, table

    def get(self, subjects: Sequence[bytes]) -> list[bytes | None]:
        """Return the fact on each subject, such as a photo's digest, or else None."""
        keys, found = self._keys(subjects), {}
        if self._runtime.cache:
            with closing(Store(quiet=True)) as store:
                for piece in pieces(len(keys), _AT_ONCE):
                    found.update(store.get(self._table, keys[piece]))
        return [found.get(key) for key in keys]

    def put(self, subjects: Sequence[bytes], facts: Sequence[bytes]) -> None:
        """Keep a fact on each subject."""
        rows = list(zip(self._keys(subjects), facts, strict=True))
        if self._runtime.cache:
            with closing(Store(quiet=True)) as store:
                for piece in pieces(len(rows), _AT_ONCE):
                    store.put({self._table: dict(rows[piece])})

    def recall_or_find(
        self, subjects: Sequence[bytes], find: Callable[[int], bytes], label: str
    ) -> list[bytes]:
        """Return the fact on each subject. `find` is given the position of an unknown one.

        It runs on several threads, and returns b"" for a failure, which is not kept.
        """
        facts = dict(zip(subjects, self.get(subjects), strict=True))
        unknown = {subject: row for row, subject in enumerate(subjects) if facts[subject] is None}
        rows, threads = list(unknown.values()), self._runtime.threads
        with self._runtime.progress(label, len(rows)) as advance:
            for piece in pieces(len(rows), _AT_ONCE):
                found = zip(rows[piece], ordered_map(find, rows[piece], threads), strict=True)
                new = {subjects[row]: fact for row, fact in found if fact}
                self.put(list(new), list(new.values()))
                facts.update(new)
                advance(piece.stop - piece.start)
        return [facts[subject] or b"" for subject in subjects]

    def _keys(self, subjects: Sequence[bytes]) -> list[bytes]:
        return [hashlib.sha256(self._topic + subject).digest()[:20] for subject in subjects]
