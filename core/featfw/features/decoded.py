"""Decoded photos, kept on disk for a job that goes over them more than once.

Decoding a camera's photo takes ten times as long as describing it. A job whose descriptors learn
looks at each photo before the split and again after it, and should not pay for that twice.
"""

import io
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

import numpy as np

from featfw.cache.store import Store
from featfw.features.record import Record
from featfw.support.arrays import Array


class DecodedPhotos:
    """Pixels by the digest of their file, in a temporary store."""

    def __init__(self) -> None:
        self._keeping = 0
        self._store: Store | None = None

    @contextmanager
    def keeping(self) -> Iterator[None]:
        """Within the block, keep what is decoded, because it will be needed again."""
        if self._store is None:
            self._store = Store(temporary=True, quiet=True)
            weakref.finalize(self, self._store.close)
        self._keeping += 1
        try:
            yield
        finally:
            self._keeping -= 1

    def pixels(self, record: Record, decode: Callable[[], Array]) -> Array:
        """Return the pixels that were kept for a record, or else decode them."""
        if self._store is None:
            return decode()
        if kept := self._store.get("features", [record.digest]).get(record.digest):
            return np.asarray(np.load(io.BytesIO(kept)))
        pixels = decode()
        # Only a file that is larger than its pixels was slow to decode.
        if self._keeping and pixels.nbytes < len(cast(bytes, record.content)):
            np.save(file := io.BytesIO(), pixels)
            self._store.put("features", {record.digest: file.getvalue()})
        return pixels
