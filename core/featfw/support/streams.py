"""Outputs that are written through and never replaced: pipes, devices and open descriptors."""

import io
import os
from pathlib import Path
from typing import BinaryIO, NoReturn

_DESCRIPTOR_FOLDERS = ("/dev/fd", "/proc/self/fd", "/proc/thread-self/fd")
_MOST_LINKS = 40  # Linux follows no more than this.


def descriptor_number(path: Path) -> int | None:
    """Return 1 for `/dev/stdout`, N for `/dev/fd/N` or a link to it, and None for other paths."""
    folders = {os.path.realpath(folder) for folder in _DESCRIPTOR_FOLDERS}
    # Links are followed one at a time, because the last one leads on to the descriptor's file.
    for _ in range(_MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) in folders:
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def is_stream(path: Path) -> bool:
    """Return whether a path names a pipe, a device or a descriptor."""
    return descriptor_number(path) is not None or path.is_char_device() or path.is_fifo()


def open_stream(path: Path) -> BinaryIO:
    """Open a stream. A descriptor is not opened anew, which would erase a file given by `>>`."""
    number = descriptor_number(path)
    return io.BufferedWriter(_ForwardOnly(path if number is None else os.dup(number), "w"))


class _ForwardOnly(io.FileIO):
    """Acts as a pipe, so that `zipfile` does not go back in a file where every write appends."""

    def seekable(self) -> bool:
        return False

    def tell(self) -> NoReturn:
        raise io.UnsupportedOperation("a stream has no position")
