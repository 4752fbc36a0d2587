"""Describing any number of photos, in order and in bounded memory.

The photos are taken a page of a few hundred at a time:

1. The calling thread fills in what the cache knows of unchanged files, without reading them.
2. The other photos are dealt to threads in small batches. Each thread gathers its batch's features,
   by itself or with the help of a worker process or a cluster.
"""

import math
import os
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from featfw.features.batch import Batch, Column
from featfw.features.cache import Shelf, packed, page_key, recall, recall_digests
from featfw.features.describe import fetch_weights
from featfw.features.describer import Describer
from featfw.features.gather import Gathered, Gatherer, Order
from featfw.features.processes import WorkerProcesses
from featfw.features.rehearsal import compiling_with_help
from featfw.features.scaling import IdleWatch
from featfw.features.signatures import FileStates, file_states
from featfw.features.store import Store
from featfw.images.decode import ImageLike, name_of
from featfw.support.arrays import Array, pieces
from featfw.support.budget import Budget
from featfw.support.errors import UnreadableImageError
from featfw.support.runtime import Runtime
from featfw.support.threads import ordered_map, serial_blas

# A page has at most so many photos, and bytes of values.
_PAGE_ROWS, _PAGE_BYTES = 256, 2**22
# What a thread takes at a time has at most so many photos, and bytes of files.
_BATCH_ROWS, _BATCH_BYTES = 64, 2**24
_BATCHES_PER_THREAD = 8
# A larger file spends its time in a decoder, which runs without the interpreter lock. It stays in
# this process, whose decodes share one budget of memory.
_WORKER_FILE_BYTES = 10**6
_CACHE_SHARE = 0.6  # The rest is left for answers, and for the room that SQLite wastes.

_files_in_memory = Budget(300 * 10**6)


class Answer(NamedTuple):
    """A few values that follow from a photo's features, such as a model's probabilities.

    Attributes:
        column: Their number and type.
        compute: Makes them from a matrix for each descriptor. Each row is its own photo's.
        key: Returns a digest of all that `compute` depends on; None if they must not be cached.
    """

    column: Column
    compute: Callable[[Sequence[Array]], Array]
    key: Callable[[], bytes] | None


class _Task(NamedTuple):
    """Some rows of a page, whose first photo is `sources[start]`, for one thread to finish."""

    page: Batch
    start: int
    states: FileStates
    rows: list[int]
    ends_page: bool


def stream_batches(
    describer: Describer,
    sources: Sequence[ImageLike],
    runtime: Runtime,
    label: str = "Extracting",
    *,
    answer: Answer | None = None,
    digests: bool = False,
) -> Generator[Batch]:
    """Yield finished batches that together have a row for each source, in order.

    Their columns are the describer's, or else just the `answer`. With `digests`, they have those.
    """
    fetch_weights(describer.descriptors)
    with ExitStack() as stack:
        stream = _Stream(describer, sources, runtime, answer, digests, stack)
        advance, shown = stack.enter_context(runtime.progress(label, len(sources))), 0
        for task, gathered in stack.enter_context(closing(stream.finished_tasks())):
            page = task.page
            if task.rows:
                page.paste(task.rows, gathered.known)
            if page.errors and runtime.strict:
                row, reason = min(page.errors.items())
                raise UnreadableImageError(f"Cannot read {stream.name(task.start + row)}: {reason}")
            done = task.start + (len(page) if task.ends_page else task.rows[-1] + 1)
            advance(done - shown)
            stream.consider_processes(gathered.described, len(sources) - done)
            shown = done
            if task.ends_page:
                stream.keep_whole(page, task.states)
                yield page


class _Stream:
    def __init__(
        self,
        describer: Describer,
        sources: Sequence[ImageLike],
        runtime: Runtime,
        answer: Answer | None,
        digests: bool,
        stack: ExitStack,
    ) -> None:
        self._describer, self._sources, self._runtime = describer, sources, runtime
        self._answer, self._stack = answer, stack
        self._watch = IdleWatch(describer, runtime)
        self._workers: WorkerProcesses | None = None
        self._cluster = None
        if runtime.scheduler is not None and describer.descriptors:
            from featfw.features.cluster import Cluster

            self._cluster = stack.enter_context(closing(Cluster(runtime.scheduler, describer)))
        self._store = store = stack.enter_context(closing(Store())) if runtime.cache else None
        self._stopped = threading.Event()
        stack.callback(self._stopped.set)

        answers = Shelf("answers", [answer.key()]) if store and answer and answer.key else None
        columns = [answer.column] if answer else describer.columns
        digests = digests or bool(store or self._cluster)
        self._gatherer = Gatherer(describer, columns, digests, answers)
        self._shelf = answers if answer or not store else Shelf("features", describer.keys)
        # A job that outgrew the cache would drop each photo's features before their next use. So
        # it keeps those of as many photos as fit, or none if its answers make them needless.
        row_bytes = sum(column.row_bytes + 100 for column in describer.columns)
        room = int(_CACHE_SHARE * store.limit / (1 + row_bytes)) if store else 0
        self._room = 0 if answers and len(sources) > room / 2 else room

    def name(self, position: int) -> str:
        return name_of(self._sources[position]) or f"image {position}"

    def finished_tasks(self) -> Generator[tuple[_Task, Gathered]]:
        """Finish the first photo that needs work on this thread, and the rest on all threads.

        So whatever the descriptors import or compile on first use happens while nothing else runs.
        """
        tasks = self._tasks()
        for task in tasks:
            helped = compiling_with_help(self._describer, self._runtime)
            with serial_blas, helped if task.rows else nullcontext():
                result = self._finish(task)
            yield result
            if task.rows and (upcoming := next(tasks, None)):
                self._describer.import_libraries()
                yield from ordered_map(self._finish, chain([upcoming], tasks), self._threads)

    def consider_processes(self, described: int, left: int) -> None:
        if not (self._workers or self._cluster) and (
            count := self._watch.processes_wanted(described, left)
        ):
            workers = WorkerProcesses(self._gatherer, count, cache=self._runtime.cache)
            self._workers = self._stack.enter_context(closing(workers))

    @cached_property
    def _threads(self) -> int:
        return self._cluster.batches_in_flight if self._cluster else self._runtime.threads

    def _tasks(self) -> Iterator[_Task]:
        columns = self._gatherer.columns
        fitting = _PAGE_BYTES // (1 + sum(column.row_bytes for column in columns))
        most_rows = 1  # The first task is the one that runs alone.
        for piece in pieces(len(self._sources), min(_PAGE_ROWS, max(_BATCH_ROWS, fitting))):
            states = file_states(self._sources[piece])
            page = Batch.empty(len(states.sizes), columns)
            rows: list[int] = []
            held = 0
            for row in self._recall(page, states):
                held += states.sizes[row]
                if rows and (len(rows) >= most_rows or held > _BATCH_BYTES):
                    yield _Task(page, piece.start, states, rows, False)
                    share = math.ceil(len(self._sources) / (self._threads * _BATCHES_PER_THREAD))
                    rows, held, most_rows = [], states.sizes[row], min(_BATCH_ROWS, share)
                rows.append(row)
            yield _Task(page, piece.start, states, rows, True)

    def _recall(self, page: Batch, states: FileStates) -> list[int]:
        """Fill in what is cached for unchanged files, and return the other rows."""
        finished = np.zeros(len(page), bool)
        if not (self._store and self._shelf):
            return list(range(len(page)))
        key = page_key(self._shelf, states.signatures) if self._answer else b""
        if key and (whole := self._store.get("answers", [key]).get(key)):
            page.values[0].ravel()[:] = np.frombuffer(whole, page.values[0].dtype)
            return []
        page.digests[:] = recall_digests(self._store, states.signatures)
        known = [row for row, digest in enumerate(page.digests) if digest]
        recall(self._store, self._shelf, page, known)
        finished[known] = page.filled[known].all(axis=1)
        return list(np.flatnonzero(~finished).tolist())

    def keep_whole(self, page: Batch, states: FileStates) -> None:
        """Cache the answers of a page as one value, unless they came from there or lack a row."""
        answers = self._gatherer.answers if page.filled.all() else None
        if self._store and answers and (key := page_key(answers, states.signatures)):
            self._store.put({"answers": {key: page.values[0].tobytes()}})

    def _finish(self, task: _Task) -> tuple[_Task, Gathered]:
        """Return the task, with `known` finished for each of its rows."""
        if not task.rows or self._stopped.is_set():
            return task, Gathered(task.page, [], task.page, 0)
        gathered = self._gather(task)
        result = _answered(self._answer, gathered.features) if self._answer else gathered.features
        gathered.known.paste(gathered.rows, result)
        if self._store and (answers := self._gatherer.answers):
            self._store.put({"answers": packed(answers, result)})
        return task, gathered

    def _gather(self, task: _Task) -> Gathered:
        positions = [task.start + row for row in task.rows]
        order = Order(
            [self._sources[position] for position in positions],
            [self.name(position) for position in positions],
            [task.states.signatures[row] for row in task.rows],
            keep_features=positions[-1] < self._room,
        )
        sizes = [task.states.sizes[row] for row in task.rows]
        are_paths = all(isinstance(source, str | os.PathLike) for source in order.sources)
        workers = self._workers if are_paths and max(sizes) <= _WORKER_FILE_BYTES else None
        if workers and (gathered := workers.gather(order)):
            return gathered
        describe = self._cluster.describe if self._cluster else None
        with _files_in_memory.hold(sum(sizes)):
            return self._gatherer.gather(order, self._store, describe)


def _answered(answer: Answer, features: Batch) -> Batch:
    batch = Batch.empty(len(features), [answer.column])
    batch.digests[:] = features.digests
    batch.errors.update(features.errors)
    batch.filled[:, 0] = readable = features.filled.all(axis=1)
    if readable.any():
        batch.values[0][readable] = answer.compute([values[readable] for values in features.values])
    return batch
