"""The exact search for the nearest of a library's points."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from featfw.samples.folders.walk import file_identity
from featfw.search.similar.diffusion import reranked
from featfw.search.similar.measure import SearchDescriptors
from featfw.search.similar.points import make_points
from featfw.support.arrays import Array, pieces
from featfw.support.runtime import Runtime
from featfw.support.threads import ordered_map

# A thread compares the queries with this many bytes of points at a time.
_PIECE_BYTES = 2**24
# So many queries are searched for at once, and their distances take at most so many floats.
_MOST_QUERIES, _MOST_DISTANCES = 64, 2**23


class Match(NamedTuple):
    """A photo of the library, and its distance from a query."""

    path: str
    distance: float


class Index:
    """Describes photos, through the cache, and keeps their points.

    Attributes:
        paths: The photo of each row of points.
        skipped: The files that could not be read.
    """

    def __init__(
        self,
        listed: Sequence[str],
        searched_by: SearchDescriptors,
        runtime: Runtime,
        rerank: bool = False,
    ) -> None:
        self._rerank = rerank
        positions, self._points, self._measure, self.skipped = make_points(
            listed, searched_by, runtime
        )
        self.paths, self._threads = [listed[i] for i in positions.tolist()], runtime.threads
        self._folder = Path.cwd()
        self._piece_rows = max(1, _PIECE_BYTES // sum(matrix[:1].nbytes for matrix in self._points))

    def nearest(
        self, queries: Sequence[Array], files: Sequence[str], top: int
    ) -> Iterator[list[Match]]:
        """Yield the matches of each query, nearest first.

        `queries` has stored values for each descriptor. `files` has each query's path, or "".
        """
        identity_of = cache(file_identity)
        at_once = min(_MOST_QUERIES, max(1, _MOST_DISTANCES // len(self.paths)))
        for piece in pieces(len(files), at_once):
            distances = self._distances(self._measure.points([rows[piece] for rows in queries]))
            for row, file in zip(distances, files[piece], strict=True):
                final = reranked(row, self._among) if self._rerank else row
                yield self._best(final, file, top, identity_of)

    def _distances(self, queries: Sequence[Array]) -> Array:
        def compare(piece: slice) -> Array:
            return self._measure.between(queries, [matrix[piece] for matrix in self._points])

        work = pieces(len(self.paths), self._piece_rows)
        return np.hstack(list(ordered_map(compare, work, min(self._threads, len(work)))))

    def _among(self, rows: Array) -> Array:
        return self._measure.among([matrix[rows] for matrix in self._points], self._threads)

    def _best(
        self, distances: Array, query: str, top: int, identity_of: Callable[[str], object]
    ) -> list[Match]:
        """Return the nearest photos, each file once and never the query's own. Ties go by name."""
        wanted = top + 1
        while True:
            last = min(wanted, len(distances)) - 1
            rows = np.flatnonzero(distances <= np.partition(distances, last)[last]).tolist()
            paths = [self.paths[row] for row in rows]
            if Path.cwd() != self._folder:  # Relative paths no longer lead to the photos.
                paths = [str(self._folder / path) for path in paths]
            near = sorted(zip(distances[rows].tolist(), paths, strict=True))
            seen, matches = {identity_of(query)}, []
            for distance, path in near:
                if (identity := identity_of(path)) not in seen:
                    seen.add(identity)
                    matches.append(Match(path, distance))
                    if len(matches) == top:
                        return matches
            if len(rows) == len(distances):
                return matches
            wanted = 2 * len(rows)
