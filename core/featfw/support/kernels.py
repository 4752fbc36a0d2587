"""The decorator that turns a Python pixel loop into machine code."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property, update_wrapper
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from featfw.support.interrupts import keeping_interrupts
from featfw.support.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger("featfw")

_checking_bounds = ContextVar("checking_bounds", default=False)
_before_compiling: ContextVar[Callable[[], None] | None] = ContextVar("compiling", default=None)


def kernel(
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
        "no_cfunc_wrapper": True,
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


@contextmanager
def on_compilation(callback: Callable[[], None]) -> Iterator[None]:
    """Within the block, call back whenever this thread starts to compile."""
    token = _before_compiling.set(callback)
    try:
        yield
    finally:
        _before_compiling.reset(token)


class _Kernel:
    """Stands for one of two Numba dispatchers: the fast one, or one that checks its bounds."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        self._fast = _compile_on_demand(function, options)
        update_wrapper(self, function)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return (self._checked if _checking_bounds.get() else self._fast)(*arguments, **named)

    def __getattr__(self, name: str) -> Any:
        # Numba too asks here, for the type of a kernel that another one calls.
        return getattr(self._checked if _checking_bounds.get() else self._fast, name)

    def __reduce__(self) -> Any:
        return _Kernel, (self._function, self._options)

    @cached_property
    def _checked(self) -> Any:
        plain = self._function
        twin = FunctionType(
            plain.__code__, plain.__globals__, None, plain.__defaults__, plain.__closure__
        )
        # Machine code is linked by name, so the two versions must not share one.
        twin.__qualname__ = f"{plain.__qualname__}_checked"
        return _compile_on_demand(twin, self._options | {"boundscheck": True})


def _compile_on_demand(function: Any, options: dict[str, Any]) -> Any:
    dispatcher = numba.njit(**options)(function)
    dispatcher._cache = KernelCache(dispatcher)
    dispatcher.compile = keeping_interrupts()(dispatcher.compile)
    return dispatcher


@cache
def _announce_compilation() -> None:
    log.info("Compiling kernels for this processor; later runs reuse them.")


class _Compilations(event.Listener):  # type: ignore[misc]
    """Numba sends these events only when its disk cache has no copy of a kernel."""

    def on_start(self, _: object) -> None:
        _announce_compilation()
        if callback := _before_compiling.get():
            callback()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Compilations())

# glibc gives large blocks back to the system, so each image's scratch arrays would be paged in
# anew, which can take longer than the kernels do. Freeing one large block raises that threshold:
# see M_MMAP_THRESHOLD in mallopt(3). The block is never touched, so it costs nothing elsewhere.
np.empty(30 * 2**20, np.uint8)
