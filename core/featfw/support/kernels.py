"""The decorator that turns a Python pixel loop into machine code."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger("featfw")


def kernel(
    *, fastmath: bool = False, inline: bool = False, brief: bool = False
) -> Callable[[Function], Function]:
    """Compile a function with Numba: cached on disk, and without the interpreter lock.

    `fastmath` lets the compiler reorder and fuse floating-point arithmetic, which sums need in
    order to vectorise. `inline` is for small helpers that only other kernels call. A `brief`
    kernel, of under 20 µs an image, keeps the lock: handing it to another thread takes longer.
    """
    options = {
        "nogil": not brief,
        "error_model": "numpy",
        "fastmath": fastmath,
        "forceinline": inline,
        "no_cfunc_wrapper": True,
    }

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # Numba found no folder that it may write its cache to.
            return cast(Function, numba.njit(**options)(function))

    return decorate


@cache
def _announce_compilation() -> None:
    log.info("Compiling kernels for this processor; later runs reuse them.")


class _Compilations(event.Listener):  # type: ignore[misc]
    """Numba sends these events only when its disk cache has no copy of a kernel."""

    def on_start(self, _: object) -> None:
        _announce_compilation()

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Compilations())

# glibc gives large blocks back to the system, so each image's scratch arrays would be paged in
# anew, which can take longer than the kernels do. Freeing one large block raises that threshold:
# see M_MMAP_THRESHOLD in mallopt(3). The block is never touched, so it costs nothing elsewhere.
np.empty(30 * 2**20, np.uint8)
