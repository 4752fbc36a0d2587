"""Scoring descriptors by retrieval: each labelled photo queries all the others."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

import numpy as np

from featfw.evaluation.results import Protocol
from featfw.evaluation.retrieval import RetrievalScores, query_figures
from featfw.evaluation.search_results import (
    SearchComparison,
    SearchResult,
    SearchSetting,
    WorstQuery,
)
from featfw.evaluation.timing import Timer
from featfw.features.damage import spec_of
from featfw.features.describe import stored_for_search
from featfw.features.table import Features
from featfw.interfaces.plugin import choice_of
from featfw.learning.pipeline import Pipeline
from featfw.samples.source import DataSource
from featfw.samples.table import Samples
from featfw.search.copy_check import CopyCheck
from featfw.search.similar.diffusion import reranked
from featfw.search.similar.measure import Measure, SearchDescriptors
from featfw.search.similar.points import SAMPLE_ROWS
from featfw.support.arrays import Array, pieces
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime
from featfw.support.text import counted
from featfw.support.threads import ordered_map

log = logging.getLogger("featfw")

MOST_QUERIES = 5000

_QUERIES_AT_ONCE, _ROWS_AT_ONCE = 64, 1024
_WORST_QUERIES, _SHOWN_RESULTS = 8, 6
# For re-ranking, the distances between all the photos are kept if there are no more than this.
_MOST_PAIRED = 5000


def compare_searches(
    samples: Samples,
    source: DataSource,
    pipelines: Sequence[Pipeline],
    protocol: Protocol,
    rerank: bool,
    runtime: Runtime,
) -> SearchComparison:
    """Return a result for each pipeline's descriptors, best first by mean average precision."""
    first = pipelines[0]
    features = Features(samples, first.max_side, runtime, first.rendering)
    # With only identical files in mind, a published protocol is followed, and every file counts.
    copies = None
    if source.copies_sought != "bytes":
        copies = CopyCheck(features, source.copies_sought, first.registry)
    with features.describer.decoded.keeping() if protocol.damages else nullcontext():
        learned = features.prepare((d for p in pipelines for d in p.descriptors), samples)
    library = features.readable(samples)
    task = _Task(copies.grouped(library) if copies else library, features, protocol, rerank)
    setting = SearchSetting(
        source, protocol, task.library, task.queries, rerank, features.skipped, runtime.seed
    )
    rows = []
    with runtime.progress("Searching", len(pipelines)) as advance:
        for pipeline in pipelines:
            descriptors = tuple(learned[choice_of(each)] for each in pipeline.descriptors)
            rows.append(task.result(setting, replace(pipeline, descriptors=descriptors)))
            advance(1)
    return SearchComparison(sorted(rows, key=lambda row: (-row.scores["map"], row.dimensions)))


class _Task:
    """A library, in which a query can find neither itself nor any photo of its own group."""

    def __init__(
        self, library: Samples, features: Features, protocol: Protocol, rerank: bool
    ) -> None:
        self.library, self._features, self._rerank = library, features, rerank
        self._damages, self._timer = protocol.damages, Timer(features, library)
        labels, random = library.labels, np.random.default_rng(features.runtime.seed)
        cells = library.groups * len(library.classes) + labels
        _, cell_of, cell_sizes = np.unique(cells, return_inverse=True, return_counts=True)
        relevant = np.bincount(labels)[labels] - cell_sizes[cell_of]
        if len(np.unique(labels)) < 2 or not relevant.any():
            raise UsageError("A search needs two classes, and two different photos of one class.")
        if lonely := len(library) - np.count_nonzero(relevant):
            log.warning(
                "Making no query of %s with nothing to find.", counted(int(lonely), library.noun)
            )
        self._most_relevant, self._tie_order = int(relevant.max()), random.permutation(len(library))
        self.queries = np.sort(random.permutation(np.flatnonzero(relevant))[:MOST_QUERIES])
        if self._damages:
            self._degraded = features.degraded(library.take(self.queries), self._damages)

    def result(self, setting: SearchSetting, pipeline: Pipeline) -> SearchResult:
        """Search with one pipeline, whose descriptors have learned."""
        searched_by = SearchDescriptors.of(pipeline.describer, pipeline.fusion)
        stored = partial(_stored, searched_by)
        origins, step = self.library.origins, -(-len(self.library) // SAMPLE_ROWS)
        measure = Measure(searched_by, stored(self._features, origins[::step]))
        parts = (origins[piece] for piece in pieces(len(origins), _ROWS_AT_ONCE))
        points = _joined([measure.points(stored(self._features, part)) for part in parts])
        search = _Search(measure, points, self.library.groups, self._rerank)

        def clean(queries: Array) -> list[Array]:
            return [matrix[self.queries[queries]] for matrix in points]

        def damaged(damage: int, queries: Array) -> list[Array]:
            return measure.points(stored(self._degraded, queries, damage))

        scores = self._scores(search, clean)
        degradations = {
            spec_of(damage): self._scores(search, partial(damaged, place))
            for place, damage in enumerate(self._damages)
        }
        places = np.argsort(scores.of_each("map"), kind="stable")[:_WORST_QUERIES]
        worst = [
            WorstQuery(int(row), float(precision), _first_results(distances))
            for row, precision, distances in zip(
                self.queries[places],
                scores.of_each("map")[places],
                search.distances(clean(places), self.queries[places]),
                strict=True,
            )
        ]
        milliseconds = self._timer.ms_per_image(searched_by.describer.descriptors)
        return SearchResult(setting, pipeline, scores, degradations, worst, milliseconds)

    def _scores(
        self, search: _Search, points_of: Callable[[Array], list[Array]]
    ) -> RetrievalScores:
        labels, order = self.library.labels, self._tie_order

        def score(piece: slice) -> list[Array]:
            rows, figures = self.queries[piece], []
            found = search.distances(points_of(np.arange(piece.start, piece.stop)), rows)
            for row, distances in zip(rows, found, strict=True):
                others = order[np.isfinite(distances[order])]
                is_relevant = labels[others] == labels[row]
                figures.append(query_figures(distances[others], is_relevant, self._most_relevant))
            return figures

        work = pieces(len(self.queries), _QUERIES_AT_ONCE)
        rows = np.vstack(list(ordered_map(score, work, self._features.runtime.threads)))
        return RetrievalScores(rows, self.library.groups[self.queries])


class _Search:
    def __init__(self, measure: Measure, points: list[Array], groups: Array, rerank: bool) -> None:
        self._measure, self._points, self._groups, self._rerank = measure, points, groups, rerank
        is_small = rerank and len(groups) <= _MOST_PAIRED
        self._all_pairs = measure.among(points) if is_small else None

    def distances(self, queries: list[Array], rows: Array) -> Iterator[Array]:
        """Yield each query's distances. Those to the group of its own row are infinite."""
        for row, distances in zip(rows, self._measure.between(queries, self._points), strict=True):
            distances[self._groups == self._groups[row]] = np.inf
            yield reranked(distances, self._among) if self._rerank else distances

    def _among(self, rows: Array) -> Array:
        if self._all_pairs is not None:
            return self._all_pairs.take(rows, axis=0).take(rows, axis=1)
        return self._measure.among([matrix[rows] for matrix in self._points])


def _stored(
    searched_by: SearchDescriptors, features: Features, rows: Array, damage: int = 0
) -> list[Array]:
    return [
        stored_for_search(descriptor, features.matrix(descriptor, damage)[rows])
        for descriptor in searched_by.describer.descriptors
    ]


def _joined(parts: list[list[Array]]) -> list[Array]:
    return list(map(np.concatenate, zip(*parts, strict=True)))


def _first_results(distances: Array) -> list[int]:
    rows = np.argsort(distances, kind="stable")[:_SHOWN_RESULTS]
    return list(rows[np.isfinite(distances[rows])].tolist())
