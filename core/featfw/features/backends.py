"""Where photos are described: on this process's threads, in worker processes, or on a cluster."""

import time
from collections.abc import Sequence
from functools import cached_property
from typing import Protocol

from featfw.features.batch import Batch
from featfw.features.describer import Describer, Photo
from featfw.features.processes import WorkerProcesses
from featfw.support.runtime import Runtime

_WATCH_SECONDS = 0.5
_START_SECONDS = 1.0  # A worker process takes about this long to load Numba and the kernels.
_MOST_PROCESSES = 16  # Each takes about 150 MB.
# A larger file spends its time in a decoder, which runs without the interpreter lock. It stays in
# this process, whose decodes share one budget of memory.
_SMALL_FILE_BYTES = 10**6


class Backend(Protocol):
    """Runs a describer. Several threads call `describe` at once."""

    checks_digests: bool
    """Whether photos must come with their digests."""

    @property
    def threads(self) -> int:
        """How many batches to work on at a time."""

    def describe(self, photos: Sequence[Photo]) -> Batch:
        """Return what `Describer.describe` would."""

    def note_progress(self, left: int) -> None:
        """Learn that a batch has been finished, and that at most `left` photos remain."""

    def close(self) -> None:
        """Stop all work."""


def open_backend(describer: Describer, runtime: Runtime) -> Backend:
    """Return the back end that `runtime` asks for."""
    if runtime.scheduler is None or not describer.descriptors:
        return ThisMachine(describer, runtime)
    from featfw.features.cluster import Cluster

    return Cluster(runtime.scheduler, describer)


class ThisMachine:
    """Describes on the calling threads, and starts worker processes once a job shows the need.

    Threads cost nothing to start, but they take turns wherever Python itself runs. That leaves
    cores idle, and the more so the cheaper the descriptors and the more cores there are.
    """

    checks_digests = False

    def __init__(self, describer: Describer, runtime: Runtime) -> None:
        self._describer, self._runtime = describer, runtime
        self._workers: WorkerProcesses | None = None
        self._batches, self._photos = 0, 0
        self._watched_since = time.perf_counter(), time.process_time()

    @cached_property
    def threads(self) -> int:
        return self._runtime.threads

    def describe(self, photos: Sequence[Photo]) -> Batch:
        workers = self._workers if photos and all(map(_is_small, photos)) else None
        batch = (workers and workers.describe(photos)) or self._describer.describe(photos)
        self._batches += bool(photos)
        self._photos += len(photos)
        return batch

    def note_progress(self, left: int) -> None:
        if self._workers or not (self._photos and left):
            return
        now = time.perf_counter(), time.process_time()
        if self._batches <= 1 + self.threads:  # The first batches wait for imports and kernels.
            self._watched_since, self._photos = now, 0
            return
        seconds, busy = (a - b for a, b in zip(now, self._watched_since, strict=True))
        if seconds >= _WATCH_SECONDS and (count := self._useful_processes) > 1:
            idle_share = 1 - busy / (seconds * count)
            if idle_share * seconds * left / self._photos > _START_SECONDS:
                self._workers = WorkerProcesses(self._describer, count)

    def close(self) -> None:
        if self._workers:
            self._workers.close()

    @cached_property
    def _useful_processes(self) -> int:
        descriptors = self._describer.descriptors
        # Each process would load its own copy of a network's weights.
        if not descriptors or any(descriptor.identity() for descriptor in descriptors):
            return 0
        return min(self.threads, Runtime().threads, _MOST_PROCESSES)


def _is_small(photo: Photo) -> bool:
    content = photo.content
    return (len(content) if isinstance(content, bytes) else content.nbytes) <= _SMALL_FILE_BYTES
