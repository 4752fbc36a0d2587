"""Keeping BLAS on one thread while featfw works, and giving the user's number back afterwards.

BLAS threads would fight ours for the cores, and their number changes how sums are rounded.
"""

import sys
import threading
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.users = 0
        self.original: dict[Any, int] = {}


class SerialBlas:
    """A context that any number of threads may enter, nest and leave in any order.

    Most libraries have one setting for the whole process, which the last thread to leave restores.
    Others have a setting for each thread, which that thread restores.

    If one of the program's threads has set a limit on OpenBLAS, threadpoolctl ignores the others.
    So a thread that hands work to others enters as well, at least when the work starts and ends.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._original: dict[Any, int] = {}
        self._this_thread = _ThisThread()

    def __enter__(self) -> bool:
        """Return whether BLAS now has one thread."""
        is_serial = True
        with self._lock:
            # Every entry looks, because a library may have been loaded since the first one.
            for library in _libraries(len(sys.modules)):
                if (threads := library.num_threads or 1) > 1:
                    per_thread = _is_set_per_thread(library)
                    original = self._this_thread.original if per_thread else self._original
                    original[library] = threads
                    _set_threads(library, 1)
                    is_serial &= library.num_threads == 1
            self._users += 1
            self._this_thread.users += 1
        return is_serial

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            self._this_thread.users -= 1
            if not self._this_thread.users:
                _restore(self._this_thread.original)
            if not self._users:
                _restore(self._original)


@lru_cache(maxsize=1)
def _controller(_modules_imported: int) -> Any:
    """Finding the loaded libraries takes milliseconds, so look again only after an import."""
    return ThreadpoolController().select(user_api="blas")


def _libraries(modules_imported: int) -> list[Any]:
    return list(_controller(modules_imported).lib_controllers)


def _is_set_per_thread(library: Any) -> bool:
    if library.internal_api == "openblas":
        return bool(library.threading_layer == "openmp")
    return bool(library.internal_api == "mkl")


def _restore(original: dict[Any, int]) -> None:
    """Give each library its number back. One that ignores this thread is left for the next."""
    for library, threads in list(original.items()):
        _set_threads(library, threads)
        if library.num_threads == threads:
            del original[library]


def _set_threads(library: Any, threads: int) -> None:
    library.set_num_threads(threads)
    # That gave this thread control of OpenBLAS. Leaving any block of limits hands it back.
    with _controller(len(sys.modules)).limit(limits=None):
        pass
