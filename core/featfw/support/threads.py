"""Ordered work on several threads, and process-wide settings that such threads share."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_QUEUED_PER_THREAD = 3


def ordered_map(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Generator[Result, None, None]:
    """Like `map` on `jobs` threads, running only a few items ahead of the consumer."""
    if jobs == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(jobs)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) >= _QUEUED_PER_THREAD * jobs:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class SharedContext:
    """Keeps a process-wide setting in force while any thread is inside, then restores it."""

    def __init__(self, setting: Callable[[], AbstractContextManager[object]]) -> None:
        self._setting = setting
        self._lock = threading.Lock()
        self._stack = ExitStack()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._stack.enter_context(self._setting())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._stack.close()


@lru_cache(maxsize=1)
def _thread_pools(_modules_imported: int) -> Any:
    """Finding the loaded libraries takes milliseconds, so look again only after an import."""
    return ThreadpoolController()


# BLAS threads would fight ours for the cores, and their number changes how sums are rounded.
serial_blas = SharedContext(
    lambda: _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")
)
