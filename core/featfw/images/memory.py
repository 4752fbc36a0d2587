"""The memory that all large decodes share, however many threads there are."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

import numpy as np

from featfw.support.threads import Budget

_KEPT_BYTES = 2**24
BYTES_PER_PIXEL = 8
"""Pillow keeps an 8-bit pixel in four bytes, and a decoder or a conversion needs as much again."""

_NEGLIGIBLE_BYTES = 8 * 10**6
_HOARDED_BYTES = 50 * 10**6

_decodes = Budget(800 * 10**6)
_unreserved: ContextVar[ExitStack | None] = ContextVar("unreserved", default=None)


@contextmanager
def one_decode() -> Iterator[None]:
    """Let a loader `reserve` memory once it has read the header, until the end of the block."""
    with ExitStack() as stack:
        stack.callback(_unreserved.reset, _unreserved.set(stack))
        yield


def reserve(size: int) -> None:
    """Wait until so many bytes are free. Only a decode's first large request counts."""
    if size > _NEGLIGIBLE_BYTES and (stack := _unreserved.get()):
        _unreserved.set(None)
        stack.enter_context(_decodes.hold(size))
        if size > _HOARDED_BYTES and sys.platform == "linux":
            stack.callback(_give_back)


def _give_back() -> None:
    """Have glibc return the memory that each thread has freed, and would keep for its own use."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def keep_small_images() -> None:
    """Keep glibc from handing each small image's memory back, which can double the time of a job.

    It keeps twice the largest block that it has ever mapped and freed, so this frees one.
    """
    np.empty(_KEPT_BYTES // 2, np.uint8)
