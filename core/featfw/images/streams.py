"""Images that come as bytes or as open files, which can be read again and again like paths."""

import io
import threading
import weakref
from contextlib import suppress
from typing import Any, Protocol

from featfw.images.formats import format_of


class OpenFile(Protocol):
    """Anything that reads like a file opened with "rb"."""

    def read(self) -> bytes:
        """Return the rest of the content."""


Buffer = bytes | bytearray | memoryview  # A `type` statement would not serve `isinstance`.

# Files that can seek share a lock, since the members of one archive share its position. The others
# may keep a reader waiting, so they are spread over many locks.
_SEEKING_LOCK = threading.Lock()
_WAITING_LOCKS = [threading.Lock() for _ in range(61)]

# What each file that cannot go back has given, by the file's `id`, for as long as the file lives.
_consumed: dict[int, bytes] = {}


def read_open_file(file: Any) -> bytes:
    """Return a file's content, and leave it open and where it was.

    The image starts at the current position if one is there, and otherwise at the file's start.
    """
    if isinstance(file, io.TextIOBase) or getattr(file, "encoding", None):
        raise TypeError('An image file must be opened in binary mode, with "rb"; not as text.')
    if getattr(file, "closed", False) and id(file) not in _consumed:
        raise OSError("its file is closed")
    with _lock_for(file):
        if getattr(file, "closed", False):
            return _consumed[id(file)]
        position = None
        with suppress(AttributeError, OSError):
            position = file.tell()
        content = bytes(memoryview(file.read() or b""))
        if position is not None:
            with suppress(AttributeError, OSError):
                if position and not format_of(content):
                    file.seek(0)
                    content = bytes(file.read())
                file.seek(position)
                if file.tell() == position and id(file) not in _consumed:
                    return content
        return _remember(file, content)


def _lock_for(file: Any) -> threading.Lock:
    with suppress(AttributeError, OSError, ValueError):
        if file.seekable():
            return _SEEKING_LOCK
    return _WAITING_LOCKS[id(file) % len(_WAITING_LOCKS)]


def _remember(file: object, content: bytes) -> bytes:
    """Keep what a pipe or a download gave, and return it again once it has nothing more."""
    if not content:
        return _consumed.get(id(file), b"")
    with suppress(TypeError):  # A few types allow no weak reference, and can be read only once.
        weakref.finalize(file, _consumed.pop, id(file), None)
        _consumed[id(file)] = content
    return content
