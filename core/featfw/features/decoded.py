"""Decoded photos, kept on disk for a job that goes over them more than once.

Decoding a camera's photo takes ten times as long as describing it. A job whose descriptors learn
looks at each photo before the split and again after it, and should not pay for that twice.
"""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

import numpy as np

from featfw.features.matrix import scratch_place
from featfw.support.arrays import Array

_MOST_BYTES = 8 * 10**9
_SHARE_OF_FREE_SPACE = 0.25


class DecodedPhotos:
    """Pixels by the digest of their file. It only ever saves time, so a failure is a miss."""

    def __init__(self) -> None:
        self._keeping = 0
        self._lock = threading.Lock()
        self._places: dict[bytes, tuple[int, tuple[int, ...]]] = {}
        self._file: IO[bytes] | None = None
        self._size, self._limit = 0, _MOST_BYTES

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """Within the block, keep what is offered, because it will be needed again."""
        self._keeping += 1
        try:
            yield
        finally:
            self._keeping -= 1

    def get(self, digest: bytes) -> Array | None:
        """Return the pixels that were kept under this digest, if any."""
        if self._file is None or digest not in self._places:
            return None
        offset, shape = self._places[digest]
        with self._lock:
            self._file.seek(offset)
            return np.frombuffer(self._file.read(int(np.prod(shape))), np.uint8).reshape(shape)

    def offer(self, digest: bytes, pixels: Array, file_bytes: int) -> None:
        """Keep pixels if they are smaller than their file, which then was slow to decode."""
        if not (self._keeping and digest and pixels.nbytes < file_bytes):
            return
        with self._lock, suppress(OSError):
            file = self._file or self._open()
            file.seek(self._size)
            if self._size < self._limit and file.write(pixels.tobytes()) == pixels.nbytes:
                self._places[digest] = self._size, pixels.shape
                self._size += pixels.nbytes

    def _open(self) -> IO[bytes]:
        folder = scratch_place()
        self._limit = min(_MOST_BYTES, int(_SHARE_OF_FREE_SPACE * shutil.disk_usage(folder).free))
        self._file = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        return self._file
