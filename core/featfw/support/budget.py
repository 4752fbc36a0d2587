"""An amount of memory that threads share."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Budget:
    """Lets threads hold up to `limit` bytes together. One that needs more has it to itself."""

    def __init__(self, limit: int) -> None:
        self._limit, self._held = limit, 0
        self._queue, self._change = threading.Lock(), threading.Condition()

    @contextmanager
    def hold(self, size: int) -> Iterator[None]:
        """Wait until `size` bytes are free, and keep them during the block."""
        # Only the first in the queue waits for room, so that small needs cannot starve a large one.
        with self._queue, self._change:
            self._change.wait_for(lambda: not self._held or self._held + size <= self._limit)
            self._held += size
        try:
            yield
        finally:
            with self._change:
                self._held -= size
                self._change.notify()
