"""Ordered work on several threads."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor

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
