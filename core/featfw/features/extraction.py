"""Describing any number of photos, in order and in bounded memory.

The photos are taken a batch at a time:

1. The calling thread looks up the files that are unchanged, by their signatures.
2. A working thread reads the others and looks them up again, now by their content.
3. It has the back end compute what is still missing, and stores that.
"""

import math
import os
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import islice
from typing import NamedTuple

from featfw.cache.store import Store
from featfw.features.back_ends import BackEnd, choose_back_end
from featfw.features.batch import Batch, Column
from featfw.features.cached_columns import CachedColumns
from featfw.features.describe import fetch_weights
from featfw.features.describer import Describer
from featfw.features.record import Record, records_of
from featfw.images.decode import is_encoded, name_of
from featfw.images.region import Region, Source, picture_of
from featfw.support.arrays import Array
from featfw.support.errors import AmbiguousSamplesError, UnreadableImageError
from featfw.support.runtime import Runtime
from featfw.support.threads import Budget, ordered_map, serial_blas

# A batch has at most so many photos, and a thread holds at most so many bytes of its files.
_BATCH_ROWS, _READ_BYTES = 64, 2**24
# A batch of regions may be larger, up to so many rows or bytes, if that leaves so many batches.
_BATCH_REGIONS, _VALUE_BYTES, _LEAST_BATCHES = 1024, 2**22, 16

_files_in_memory = Budget(300 * 10**6)


class Answer(NamedTuple):
    """A few values that follow from a photo's features, such as a model's probabilities.

    Attributes:
        compute: Returns a matrix for each of `columns`, given one for each descriptor.
        keys: Returns for each column a digest of all that it depends on. None caches nothing.
    """

    columns: Sequence[Column]
    compute: Callable[[Sequence[Array]], Sequence[Array]]
    keys: Callable[[], Sequence[bytes]] | None


def extract_batches(
    describer: Describer,
    sources: Sequence[Source],
    runtime: Runtime,
    label: str = "Extracting",
    *,
    answer: Answer | None = None,
    digests: bool = False,
) -> Generator[Batch]:
    """Yield finished batches that together have a row for each source, in order.

    Their columns are the describer's, or else the answer's. With `digests`, each record that could
    be read has one.
    """
    fetch_weights(describer.descriptors)
    with (
        closing(choose_back_end(describer, sources, runtime)) as back_end,
        Store(runtime.cache) as store,
        runtime.progress(label, len(sources)) as advance,
        closing(_Extraction(back_end, store, answer, digests).batches(sources)) as batches,
    ):
        is_usual = usual_kinds(sources)
        for batch in batches:
            for row, error in sorted(batch.errors.items()):
                stop_if_serious(error, batch.records[row], runtime, is_usual)
            advance(len(batch))
            yield batch


def record_keys(describer: Describer, sources: Sequence[Source], runtime: Runtime) -> list[bytes]:
    """Return the key that each source has for this describer, without describing it."""
    reader = Describer((), describer.side_in_memory)
    batches = extract_batches(reader, sources, runtime, digests=True)
    return [record.key for batch in batches for record in batch.records]


def stop_if_serious(
    error: UnreadableImageError,
    record: Record,
    runtime: Runtime,
    is_usual: Callable[[Record], bool],
) -> None:
    """Raise a record's error, unless it is one for which the picture is only skipped."""
    if runtime.strict or (isinstance(error, AmbiguousSamplesError) and is_usual(record)):
        raise error.naming(record.name)


def usual_kinds(sources: Sequence[Source]) -> Callable[[Record], bool]:
    """Return a test of whether half the sources or more have the same ending as a record.

    If such a picture's samples are ambiguous, the job stops and asks. A stray one is only skipped.
    """

    def ending(source: Source) -> str:
        return os.path.splitext(name_of(picture_of(source)))[1].lower()  # noqa: PTH122

    counts = cache(lambda: Counter(map(ending, sources)))
    return lambda record: 2 * counts()[ending(record.source)] >= len(sources)


class _Extraction:
    def __init__(
        self, back_end: BackEnd, store: Store, answer: Answer | None, digests: bool
    ) -> None:
        self._back_end, self._store, self._answer = back_end, store, answer
        self._describer = describer = back_end.describer
        self._needs_digests = digests or store.is_open
        self._features = CachedColumns(store, "features", describer.columns, lambda: describer.keys)
        self._wanted, self._compute = self._features, back_end.describe
        if answer:
            self._wanted = CachedColumns(store, "answers", answer.columns, answer.keys)
            self._compute = self._answered

    def batches(self, sources: Sequence[Source]) -> Generator[Batch]:
        batches = map(self._look_up_unchanged, _in_batches(sources, self._describer.columns))
        # The first batch that needs work is finished alone. So a job that is all cached imports no
        # library, and what the descriptors import or compile happens while nothing else runs.
        for batch in batches:
            needs_work = bool(batch.unfinished)
            with serial_blas:
                self._finish(batch)
            yield batch
            if needs_work and len(sources) > 1:
                self._describer.import_libraries()
                yield from ordered_map(self._finish, batches, self._back_end.threads)

    def _look_up_unchanged(self, records: list[Record]) -> Batch:
        digests = self._store.get("files", list({r.signature for r in records} - {b""}))
        for record in records:
            record.known_digest = digests.get(record.signature, b"")
        return self._wanted.get(records)

    def _finish(self, batch: Batch) -> Batch:
        for rows in _within_memory(batch):
            batch.forget(rows)
            with _files_in_memory.hold(sum(batch.records[row].size for row in rows)):
                readable = [row for row in rows if self._read(batch, row)]
                records = [batch.records[row] for row in readable]
                if self._needs_digests:
                    digests = {record.signature: record.digest for record in records}
                    digests.pop(b"", None)
                    self._store.put("files", digests)
                batch.paste(readable, self._wanted.get_or_compute(records, self._compute))
                for record in records:
                    record.release()
        return batch

    def _read(self, batch: Batch, row: int) -> bool:
        """Read a record, or else give its row an error. Return whether it was read."""
        record = batch.records[row]
        try:
            record.read(self._describer.side_in_memory)
        except UnreadableImageError as error:
            if not is_encoded(record.source):  # The caller's own picture is at fault.
                raise
            batch.fail(row, error)
        return row not in batch.errors

    def _answered(self, records: list[Record], wanted: Array) -> Batch:
        assert self._answer
        features = self._features.get_or_compute(records, self._back_end.describe)
        batch = Batch.empty(records, self._answer.columns)
        batch.errors.update(features.errors)
        batch.filled[readable := features.filled.all(axis=1)] = True
        if readable.any():
            answers = self._answer.compute([values[readable] for values in features.values])
            for matrix, rows in zip(batch.values, answers, strict=True):
                matrix[readable] = rows
        return batch


def _in_batches(sources: Sequence[Source], columns: Sequence[Column]) -> Iterator[list[Record]]:
    """Yield one record, and then batches that are enough for many threads even in a small job.

    They do not depend on the number of threads, so neither does any rounding.
    """
    size = min(_BATCH_ROWS, math.isqrt(len(sources)) // 2 + 1)
    # Regions are mostly small, and so is their work.
    if len(sources) and isinstance(sources[0], Region):
        fitting = _VALUE_BYTES // (sum(column.row_bytes for column in columns) or 1)
        size = max(size, min(_BATCH_REGIONS, fitting, len(sources) // _LEAST_BATCHES))
    records = records_of(sources)
    if first := list(islice(records, 1)):
        yield first
    while batch := list(islice(records, size)):
        yield batch


def _within_memory(batch: Batch) -> list[list[int]]:
    """Cut the unfinished rows into runs whose files a thread may hold together."""
    runs: list[list[int]] = []
    held = 0
    for row in batch.unfinished:
        size = batch.records[row].size
        if not runs or held + size > _READ_BYTES:
            runs.append([])
            held = 0
        runs[-1].append(row)
        held += size
    return runs
