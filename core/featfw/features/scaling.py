"""Deciding when a job has become worth worker processes.

Threads cost nothing to start, but they take turns wherever Python itself runs. That leaves cores
idle, and the more so the cheaper the descriptors and the more cores there are.
"""

import time
from functools import cached_property

from featfw.features.describer import Describer
from featfw.support.runtime import Runtime

_WATCH_SECONDS = 0.5
_START_SECONDS = 0.7  # A worker process takes about this long to load Numba and the kernels.
_MOST_PROCESSES = 16  # Each takes about 150 MB.


class IdleWatch:
    """Compares the time that idle cores will cost the rest of a job with that of starting up."""

    def __init__(self, describer: Describer, runtime: Runtime) -> None:
        self._describer, self._runtime = describer, runtime
        self._batches, self._photos = 0, 0
        self._since = time.perf_counter(), time.process_time()

    def processes_wanted(self, described: int, left: int) -> int:
        """Return how many to start, now that more photos are described and `left` may remain."""
        if not (described and left):
            return 0
        self._batches += 1
        self._photos += described
        now = time.perf_counter(), time.process_time()
        if self._batches <= 1 + self._cores:  # The first batches wait for imports and kernels.
            self._since, self._photos = now, 0
            return 0
        seconds, busy = (a - b for a, b in zip(now, self._since, strict=True))
        if seconds < _WATCH_SECONDS or self._cores < 2:
            return 0
        idle_share = 1 - busy / (seconds * self._cores)
        return self._cores if idle_share * seconds * left / self._photos > _START_SECONDS else 0

    @cached_property
    def _cores(self) -> int:
        # Each process would load its own copy of a network's weights.
        if any(descriptor.identity() for descriptor in self._describer.descriptors):
            return 1
        return min(self._runtime.threads, Runtime().threads, _MOST_PROCESSES)
