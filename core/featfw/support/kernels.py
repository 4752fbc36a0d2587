"""The decorator that turns a Python pixel loop into machine code."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, update_wrapper
from types import FunctionType
from typing import Any, cast

import numba
from numba.core import event
from numba.extending import typeof_impl

from featfw.support.kernel_cache import confirm_saved, make_dispatcher

log = logging.getLogger("featfw")

_checking_bounds = ContextVar("checking_bounds", default=False)
_making_dispatcher = threading.Lock()


class _ThisThread(threading.local):
    def __init__(self) -> None:
        self.newly_compiled: list[Any] = []


_this_thread = _ThisThread()


def kernel[Function: Callable[..., Any]](
    *, fastmath: bool = False, inline: bool = False, brief: bool = False, stage: bool = False
) -> Callable[[Function], Function]:
    """Compile a function with Numba: cached on disk, and without the interpreter lock.

    `fastmath` lets the compiler reorder and fuse floating-point arithmetic, which sums need in
    order to vectorise. `inline` is for small helpers that only other kernels call. A `brief`
    kernel, of under 20 µs an image, keeps the lock: handing it to another thread takes longer.
    A `stage` is a long part of one other kernel. Its code is pasted into that kernel, and takes its
    options, since a kernel that is called is compiled once by itself and again within its caller.
    """
    options = {
        "nogil": not brief,
        "error_model": "numpy",
        "fastmath": fastmath,
        "forceinline": inline,
        "inline": "always" if stage else "never",
    }

    def decorate(function: Function) -> Function:
        if numba.config.DISABLE_JIT:
            return function
        return cast(Function, _Kernel(function, options))

    return decorate


@contextmanager
def bounds_checks() -> Iterator[None]:
    """Within the block, this thread's kernels raise `IndexError` where they would stray."""
    token = _checking_bounds.set(True)
    try:
        yield
    finally:
        _checking_bounds.reset(token)


class _Kernel:
    """Stands for one of two Numba dispatchers: the fast one, or one that checks its bounds.

    Each is made on first use, when the globals that decide its place in the cache are all set.
    """

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        # These two have the names that they have in a dispatcher.
        self.py_func, self.targetoptions = function, options
        self._dispatchers: dict[bool, Any] = {}
        update_wrapper(self, function)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        dispatcher = self._dispatchers.get(_checking_bounds.get()) or self.dispatcher()
        return _call(dispatcher, arguments, named)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.dispatcher(), name)

    def __reduce__(self) -> Any:
        return _Kernel, (self.py_func, self.targetoptions)

    def dispatcher(self) -> Any:
        """Return the dispatcher that this thread is to use."""
        is_checked = _checking_bounds.get()
        with _making_dispatcher:
            if is_checked not in self._dispatchers:
                function, options = self.py_func, self.targetoptions
                if is_checked:
                    function, options = _renamed_copy(function), options | {"boundscheck": True}
                self._dispatchers[is_checked] = make_dispatcher(function, options)
        return self._dispatchers[is_checked]


@typeof_impl.register(_Kernel)  # type: ignore[untyped-decorator]
def _type_of_kernel(called: _Kernel, _context: object) -> Any:
    """Let one kernel call another."""
    return numba.typeof(called.dispatcher())


def _renamed_copy(function: Any) -> Any:
    """Machine code is linked by name, so the two versions of a kernel must not share one."""
    copy = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__qualname__ = f"{function.__qualname__}_checked"
    return copy


def _call(dispatcher: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """Call a dispatcher, and see to the cache if that made it compile."""
    newly_compiled = _this_thread.newly_compiled
    try:
        return dispatcher(*arguments, **named)
    except OSError:
        if not newly_compiled:
            raise
        # A kernel could not be saved, as on a full disk. Numba has kept it in memory.
        newly_compiled.clear()
        return _call(dispatcher, arguments, named)
    finally:
        while newly_compiled:
            confirm_saved(newly_compiled.pop())


@kernel()
def start_numba() -> None:
    """Do nothing. The first call of any kernel makes Numba import all that it needs."""


@cache
def _announce_compilation() -> None:
    log.info("Compiling kernels for this processor; later runs reuse them.")


class _Compilations(event.Listener):  # type: ignore[misc]
    """Numba sends these events only when its disk cache has no copy of a kernel."""

    def on_start(self, _: object) -> None:
        _announce_compilation()

    def on_end(self, ended: Any) -> None:
        dispatcher = ended.data["dispatcher"]
        if tuple(ended.data["args"]) in dispatcher.signatures:
            _this_thread.newly_compiled.append(dispatcher)


event.register("numba:compile", _Compilations())
