"""Knowing that a file is unchanged, without reading it.

A signature is a file's name, inode, size, modification time and change time. The system sets the
change time whenever anything about the file changes, and no program can put it back.
"""

import os
import struct
import time
import zlib

# The system's clock for files moves in ticks. A file that changed within the current tick could
# change again and keep its signature.
_SETTLED_NS = 50_000_000
# FAT, SFTP and the like keep no change time, and show another in its place. Theirs are round.
_ROUND_NS = 10_000_000
# On Windows it is the time of creation.
_HAS_CHANGE_TIME = os.name == "posix"

_FIELDS = struct.Struct(">QQqqI")


def signature_of(path: str, status: os.stat_result) -> bytes:
    """Return the signature of the file with this status, or b"" if none can be trusted."""
    changed = status.st_ctime_ns
    has_settled = changed < time.time_ns() - _SETTLED_NS
    if not (_HAS_CHANGE_TIME and has_settled and changed % _ROUND_NS and status.st_ino):
        return b""
    # Its name tells it from others where inodes are made up at each mount.
    name = zlib.crc32(path[path.rfind("/") + 1 :].encode(errors="replace"))
    try:
        return _FIELDS.pack(status.st_ino, status.st_size, status.st_mtime_ns, changed, name)
    except struct.error:
        return b""
