"""Answering queries, which are photos or texts, from one library."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featfw.features.texts import describe_phrases, text_descriptor
from featfw.images.decode import ImageLike
from featfw.samples.folders.walk import source_names
from featfw.samples.table import LeftOut
from featfw.search.similar.index import Index, Match
from featfw.search.similar.measure import SearchDescriptors
from featfw.search.similar.points import stored_values
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime


class Search(NamedTuple):
    """A query, which is a photo's path or a text, and its matches, nearest first."""

    query: str
    matches: list[Match]
    is_text: bool = False


class Searches(NamedTuple):
    """The search for each query, how many photos were searched, and the unreadable files."""

    searches: list[Search]
    photos: int
    skipped: list[LeftOut]


class Searcher:
    """Describes the library only once a query has been described, so a bad one fails at once."""

    def __init__(
        self,
        paths: Sequence[str],
        searched_by: SearchDescriptors,
        runtime: Runtime,
        rerank: bool = False,
    ) -> None:
        self._paths, self._searched_by, self._rerank = paths, searched_by, rerank
        self._runtime = replace(runtime, jobs=runtime.threads)  # The cores are counted once.
        self._unread_queries: list[LeftOut] = []

    @cached_property
    def index(self) -> Index:
        """The library's points."""
        return Index(self._paths, self._searched_by, self._runtime, self._rerank)

    @property
    def skipped(self) -> list[LeftOut]:
        """The queries and the library's files that could not be read."""
        return list(dict.fromkeys(self._unread_queries + self.index.skipped))

    def by_texts(self, texts: Sequence[str], top: int) -> list[Search]:
        """Search for each text."""
        if not texts:
            return []
        descriptor = text_descriptor(self._searched_by.describer.descriptors)
        values = describe_phrases(descriptor, texts, self._runtime).astype(np.float32)
        stored = descriptor.search_distance.stored(values)
        found = self.index.nearest([stored], [""] * len(texts), top)
        return [Search(text, matches, True) for text, matches in zip(texts, found, strict=True)]

    def by_photos(
        self, photos: Sequence[ImageLike], top: int, *, alone: bool = False
    ) -> list[Search]:
        """Search for each photo that can be read.

        A photo that is `alone` must be readable, and is described here without the cache.
        """
        if not photos:
            return []
        runtime = Runtime(jobs=1, strict=True) if alone else self._runtime
        unread: dict[int, LeftOut] = {}
        stored = list(stored_values(photos, self._searched_by, runtime, unread, "Reading"))
        self._unread_queries += unread.values()
        if not stored:
            raise UsageError("No photo to search for can be read.")
        names = [name for row, name in enumerate(source_names(photos)) if row not in unread]
        queries = list(map(np.concatenate, zip(*stored, strict=True)))
        found, searches = self.index.nearest(queries, names, top), []
        with runtime.progress("Searching", len(names)) as advance:
            for name, matches in zip(names, found, strict=True):
                searches.append(Search(name, matches))
                advance(1)
        return searches
