"""One sample on its way through extraction."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from featfw.cache.signatures import signature_of
from featfw.images.decode import (
    ImageLike,
    is_encoded,
    load_pixels,
    name_of,
    read_encoded,
    read_file,
)
from featfw.support.arrays import Array

# So much of a digest goes into a key.
_KEY_BYTES = 16


@dataclass(slots=True)
class Record:
    """A sample, and what is known of its content.

    Attributes:
        name: What messages call it.
        path: Where it is read from, if it is a file.
        size: The bytes of its file, if it has one.
        signature: That of its file when it was last looked at, or b"".
        content: A file's bytes or pixels at the working size, between `read` and `release`.
        known_digest: The SHA-256 of its content, if that was computed or remembered.
    """

    source: ImageLike
    name: str
    path: str | None = None
    size: int = 0
    signature: bytes = b""
    content: bytes | Array | None = None
    known_digest: bytes = b""

    @classmethod
    def of(cls, source: ImageLike, position: int = 0) -> Record:
        """Return the record of a source. A file is looked at, but not opened."""
        record = cls(source, name_of(source) or f"image {position}")
        if isinstance(source, str | os.PathLike):
            record.path = os.fsdecode(source)
            with suppress(OSError, ValueError):  # Reading it will tell what is wrong.
                status = os.stat(record.path)  # noqa: PTH116 (no Path object per image)
                record.size, record.signature = status.st_size, signature_of(record.path, status)
        return record

    @property
    def is_identified(self) -> bool:
        """Whether it has a digest, or the content to compute one."""
        return bool(self.known_digest) or self.content is not None

    @property
    def digest(self) -> bytes:
        """The SHA-256 of its content."""
        if not self.known_digest and self.content is not None:
            self.known_digest = _digest(self.content)
        return self.known_digest

    @property
    def key(self) -> bytes:
        """Its part of a key in the cache, which covers all of it that its values depend on."""
        return self.digest[:_KEY_BYTES]

    def read(self, max_side: int) -> None:
        """Fetch the content, or raise `UnreadableImageError` with the reason.

        The path may lead to another file by now, so the signature and the digest are taken anew.
        """
        self.signature = self.known_digest = b""
        if self.path is not None:
            self.content, status = read_file(self.path)
            self.signature = signature_of(self.path, status)
        elif is_encoded(self.source):
            self.content = read_encoded(self.source)
        else:
            self.content = np.ascontiguousarray(load_pixels(self.source, max_side))

    def release(self) -> None:
        """Free the memory of the content."""
        self.content = None


def _digest(content: bytes | Array) -> bytes:
    if isinstance(content, bytes):
        return hashlib.sha256(content).digest()
    digest = hashlib.sha256(repr(content.shape).encode())
    digest.update(content.data)
    return digest.digest()
