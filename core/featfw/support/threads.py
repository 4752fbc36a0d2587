"""Ordered work on several threads, and the memory that they share."""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from featfw.support.blas import SerialBlas

_QUEUED_PER_THREAD = 3

serial_blas = SerialBlas()


def ordered_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Generator[Result]:
    """Like `map` on `jobs` threads, running only a few items ahead of the consumer.

    BLAS has one thread during each call of `function`, but not while the consumer holds a result.
    """

    def call(item: Item) -> Result:
        with serial_blas:
            return function(item)

    def call_ahead(item: Item) -> Callable[[], Result]:
        with serial_blas as is_serial:
            if not is_serial:  # Only the consumer's thread may limit BLAS, so it makes the call.
                return lambda: function(item)
            result = function(item)
            return lambda: result

    if jobs == 1:
        yield from map(call, items)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        with serial_blas:
            results = pool.map(call_ahead, items, buffersize=_QUEUED_PER_THREAD * jobs)
        while True:
            with serial_blas:
                try:
                    result = next(results)()
                except StopIteration:
                    return
            yield result
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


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
