"""Knowing that a file is unchanged, without reading it.

A signature is a file's name, inode, size, modification time and change time. The system sets the
change time whenever anything about the file changes, and no program can put it back.
"""

import os
import struct
import time
import zlib
from collections.abc import Sequence
from typing import NamedTuple

from featfw.images.decode import ImageLike

# The system's clock for files moves in ticks. A file that changed within the current tick could
# change again and keep its signature.
_SETTLED_NS = 50_000_000
# FAT, SFTP and the like keep no change time, and show another in its place. Theirs are round.
_ROUND_NS = 10_000_000
# On Windows it is the time of creation.
_HAS_CHANGE_TIME = os.name == "posix"

_FIELDS = struct.Struct(">QQqqI")


class FileStates(NamedTuple):
    """For each source, its size in bytes, and its signature or b"" if none can be trusted."""

    sizes: list[int]
    signatures: list[bytes]


def file_states(sources: Sequence[ImageLike]) -> FileStates:
    """Look up the sources that are paths. The others have no size and no signature."""
    sizes, signatures = [0] * len(sources), [b""] * len(sources)
    settled = time.time_ns() - _SETTLED_NS if _HAS_CHANGE_TIME else 0
    for row, source in enumerate(sources):
        try:
            path = source if isinstance(source, str) else os.fspath(source)  # type: ignore[arg-type]
            if not isinstance(path, str):  # Bytes are a file's content, and not its name.
                continue
            status = os.stat(path)  # noqa: PTH116 (no Path object per image)
            sizes[row], changed = status.st_size, status.st_ctime_ns
            if changed < settled and changed % _ROUND_NS and status.st_ino:
                # Its name tells it from others where inodes are made up at each mount.
                name = zlib.crc32(path[path.rfind("/") + 1 :].encode(errors="replace"))
                modified = status.st_mtime_ns
                signatures[row] = _FIELDS.pack(status.st_ino, sizes[row], modified, changed, name)
        except TypeError, OSError, ValueError, struct.error:
            continue  # It is no path, or else reading it will tell what is wrong.
    return FileStates(sizes, signatures)
