"""Ordered work on several threads."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from featfw.support.blas import SerialBlas

Item = TypeVar("Item")
Result = TypeVar("Result")

_QUEUED_PER_THREAD = 3

serial_blas = SerialBlas()


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Generator[Result, None, None]:
    """Like `map` on `jobs` threads, running only a few items ahead of the consumer.

    BLAS has one thread during each call of `function`, but not while the consumer holds a result.
    """

    def call(item: Item) -> Result:
        with serial_blas:
            return function(item)

    if jobs == 1:
        yield from map(call, items)
        return
    pool = ThreadPoolExecutor(jobs)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(call, item))
            if len(running) >= _QUEUED_PER_THREAD * jobs:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
