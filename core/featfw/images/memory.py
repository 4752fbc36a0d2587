"""The memory that all large decodes share, however many threads there are."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from featfw.support.budget import Budget

BYTES_PER_PIXEL = 8
"""Pillow keeps an 8-bit pixel in four bytes, and a decoder or a conversion needs as much again."""

_NEGLIGIBLE_BYTES = 8 * 10**6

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
