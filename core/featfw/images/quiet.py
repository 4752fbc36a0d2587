"""Keeping the decoders' remarks off the log, while the user's own calls of them still reach it.

They log every oddity of a file, without its name. What matters of that is raised as an error.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_decoding = ContextVar("decoding", default=False)

for _library in ("imagecodecs", "tifffile"):
    logging.getLogger(_library).addFilter(lambda _: not _decoding.get())


@contextmanager
def quiet_decoders() -> Iterator[None]:
    """Drop what imagecodecs and tifffile log on this thread during the block."""
    with _decoding.set(True):
        yield
