"""Describing any number of photos, in order and in bounded memory.

The photos are taken a few hundred at a time:

1. The calling thread fills in what the cache knows of unchanged files, without reading them.
2. The remaining photos are dealt to threads in small batches. Each thread reads its files, asks the
   cache again by their content, has a back end describe what is still missing, and caches that.
"""

import math
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from featfw.features.backends import Backend, open_backend
from featfw.features.batch import Batch, Column
from featfw.features.cache import Shelf, packed, recall, recall_digests
from featfw.features.describer import Describer, Photo
from featfw.features.signatures import FileStates, file_states
from featfw.features.store import Store, Table
from featfw.images.decode import ImageLike, is_encoded, name_of
from featfw.support.arrays import Array
from featfw.support.budget import Budget
from featfw.support.errors import UnreadableImageError
from featfw.support.runtime import Runtime
from featfw.support.threads import ordered_map, serial_blas

# What is yielded at a time has at most so many photos, and bytes of values.
_PAGE_ROWS, _PAGE_BYTES = 256, 2**22
# What a thread takes at a time has at most so many photos, and bytes of files.
_BATCH_ROWS, _BATCH_BYTES = 32, 2**24
_BATCHES_PER_THREAD = 8
_CACHE_SHARE = 0.6  # The rest is left for answers, and for the room that SQLite wastes.

_files_in_memory = Budget(300 * 10**6)


class Answer(NamedTuple):
    """A few values that follow from a photo's features, such as a model's probabilities.

    Attributes:
        column: Their number and type.
        compute: Makes them from a matrix for each descriptor. No row may depend on the others.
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
) -> Generator[Batch, None, None]:
    """Yield finished batches that together have a row for each source, in order.

    Their columns are the describer's, or else just the `answer`. With `digests`, they have those.
    """
    with ExitStack() as stack:
        backend = stack.enter_context(closing(open_backend(describer, runtime)))
        store = stack.enter_context(closing(Store())) if runtime.cache else None
        stream = _Stream(describer, sources, backend, store, answer, digests)
        advance = stack.enter_context(runtime.progress(label, len(sources)))
        stack.callback(stream.stopped.set)
        shown = 0
        for task, batch in stack.enter_context(closing(stream.finished_tasks())):
            task.page.paste(task.rows, batch)
            if batch.errors and runtime.strict:
                row = task.rows[min(batch.errors)]
                name = stream.name(task.start + row)
                raise UnreadableImageError(f"Cannot read {name}: {task.page.errors[row]}")
            done = task.start + (len(task.page) if task.ends_page else task.rows[-1] + 1)
            advance(done - shown)
            backend.note_progress(len(sources) - done)
            shown = done
            if task.ends_page:
                yield task.page


class _Stream:
    def __init__(
        self,
        describer: Describer,
        sources: Sequence[ImageLike],
        backend: Backend,
        store: Store | None,
        answer: Answer | None,
        digests: bool,
    ) -> None:
        self.stopped = threading.Event()
        self._describer, self._sources, self._backend = describer, sources, backend
        self._store, self._answer = store, answer
        self._digests = digests or store is not None or backend.checks_digests
        self._columns = [answer.column] if answer else describer.columns
        self._features = Shelf("features", describer.keys if store else [])
        self._answers = (
            Shelf("answers", [answer.key()]) if store and answer and answer.key else None
        )
        # A job that outgrew the cache would drop each photo's features before their next use. So
        # it keeps those of as many photos as fit, or none if its answers make them needless.
        row_bytes = sum(column.row_bytes + 100 for column in describer.columns)
        self._room = int(_CACHE_SHARE * store.limit / (1 + row_bytes)) if store else 0
        if self._answers and len(sources) > self._room / 2:
            self._room = 0

    def name(self, position: int) -> str:
        return name_of(self._sources[position]) or f"image {position}"

    def finished_tasks(self) -> Generator[tuple[_Task, Batch], None, None]:
        """Finish the first photo that needs work on this thread, and the rest on all threads.

        So whatever the descriptors import or compile on first use happens while nothing else runs.
        """
        tasks = self._tasks()
        for task in tasks:
            with serial_blas:
                result = self._finish(task)
            yield result
            if task.rows and (upcoming := next(tasks, None)):
                self._describer.import_libraries()
                rest = chain([upcoming], tasks)
                yield from ordered_map(self._finish, rest, self._backend.threads)

    def _tasks(self) -> Iterator[_Task]:
        row_bytes = sum(column.row_bytes for column in self._columns)
        size = min(_PAGE_ROWS, max(_BATCH_ROWS, _PAGE_BYTES // (1 + row_bytes)))
        most_rows = 1  # The first task is the one that runs alone.
        for start in range(0, len(self._sources), size):
            states = file_states(self._sources[start : start + size])
            page = Batch.empty(len(states.sizes), self._columns)
            if self._store:
                page.digests[:] = recall_digests(self._store, states.signatures)
                known = [row for row, digest in enumerate(page.digests) if digest]
                if shelf := self._answers if self._answer else self._features:
                    recall(self._store, shelf, page, known)
            finished = page.filled.all(axis=1) & np.array([bool(d) for d in page.digests])
            rows: list[int] = []
            held = 0
            for row in np.flatnonzero(~finished).tolist():
                held += states.sizes[row]
                if rows and (len(rows) >= most_rows or held > _BATCH_BYTES):
                    yield _Task(page, start, states, rows, False)
                    rows, held, most_rows = [], states.sizes[row], self._batch_rows
                rows.append(row)
            yield _Task(page, start, states, rows, True)

    @cached_property
    def _batch_rows(self) -> int:
        share = len(self._sources) / (self._backend.threads * _BATCHES_PER_THREAD)
        return min(_BATCH_ROWS, math.ceil(share))

    def _finish(self, task: _Task) -> tuple[_Task, Batch]:
        batch = Batch.empty(len(task.rows), self._columns)
        if not task.rows or self.stopped.is_set():
            return task, batch
        with _files_in_memory.hold(sum(task.states.sizes[row] for row in task.rows)):
            photos = self._read(task, batch)
            if self._store and self._answers:
                recall(self._store, self._answers, batch, list(photos))
            missing = batch.unfinished
            features = Batch.empty(len(missing), self._describer.columns)
            described = self._fill(features, [photos[row] for row in missing])
        new: dict[Table, dict[bytes, bytes]] = {}
        result = _answered(self._answer, features) if self._answer else features
        batch.paste(missing, result)
        if self._answers:
            new["answers"] = packed(self._answers, result)
        if self._store:
            signatures = [task.states.signatures[row] for row in task.rows]
            new["files"] = {signatures[r]: p.digest for r, p in photos.items() if signatures[r]}
            if task.start + task.rows[-1] < self._room:
                new["features"] = packed(self._features, described)
            self._store.put(new)
        return task, batch

    def _read(self, task: _Task, batch: Batch) -> dict[int, Photo]:
        """Return the photos that can be read, by row, and give the batch digests and errors."""
        photos = {}
        for row, position in enumerate(task.start + row for row in task.rows):
            source, name = self._sources[position], self.name(position)
            try:
                photos[row] = self._describer.read(source, name, digest=self._digests)
                batch.digests[row] = photos[row].digest
            except UnreadableImageError as error:
                if not is_encoded(source):  # The caller's own picture is at fault.
                    raise
                batch.errors[row] = str(error)
        return photos

    def _fill(self, features: Batch, photos: list[Photo]) -> Batch:
        """Fill in the features of the photos, and return the part that was not in the cache."""
        features.digests[:] = [photo.digest for photo in photos]
        if self._store:
            recall(self._store, self._features, features, range(len(photos)))
        rows, filled = features.unfinished, features.filled.tolist()
        lacking = [[column for column, has in enumerate(filled[row]) if not has] for row in rows]
        described = self._backend.describe(
            [photos[row]._replace(wanted=wanted) for row, wanted in zip(rows, lacking, strict=True)]
        )
        features.paste(rows, described)
        return described


def _answered(answer: Answer, features: Batch) -> Batch:
    batch = Batch.empty(len(features), [answer.column])
    batch.digests[:] = features.digests
    batch.errors.update(features.errors)
    batch.filled[:, 0] = readable = features.filled.all(axis=1)
    if readable.any():
        batch.values[0][readable] = answer.compute([values[readable] for values in features.values])
    return batch
