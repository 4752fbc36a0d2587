"""One sample on its way through extraction."""

import hashlib
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any, cast

import numpy as np

from featfw.cache.signatures import signature_of
from featfw.images.decode import ImageLike, name_of, read_file
from featfw.images.image import Image
from featfw.images.opening import Content, content_of, full_image
from featfw.images.region import Region, Source
from featfw.images.regions import Box, MarkedPicture, Regions
from featfw.images.rendering import Rendering
from featfw.support.errors import UnreadableImageError

# So much of a digest goes into a key.
_KEY_BYTES = 16


@dataclass(slots=True)
class Record:
    """A sample, and what is known of its picture.

    Attributes:
        source: The whole picture.
        name: What messages call it.
        path: Where it is read from, if it is a file.
        size: The bytes that reading it will take, if that is known.
        signature: That of its file when it was last looked at, or b"".
        content: What `read` has fetched, until `release`.
        known_digest: The SHA-256 of its content, if that was computed or remembered.
        region: The part of the picture that it stands for, if it is not all.
        shared: What a region has in common with the others of its picture, until `release`.
    """

    source: ImageLike
    name: str
    path: str | None = None
    size: int = 0
    signature: bytes = b""
    content: Content | None = None
    known_digest: bytes = b""
    region: Region | None = None
    shared: SharedPicture | None = None

    @classmethod
    def of(cls, source: Source, position: int = 0) -> Record:
        """Return the record of a sample. A file is looked at, but not opened."""
        if isinstance(source, Region):
            return next(records_of([source]))
        record = cls(source, name_of(source) or f"image {position}")
        if isinstance(source, str | os.PathLike):
            record.path = os.fsdecode(source)
            with suppress(OSError, ValueError):  # Reading it will tell what is wrong.
                status = os.stat(record.path)  # noqa: PTH116 (no Path object per image)
                record.size, record.signature = status.st_size, signature_of(record.path, status)
        return record

    @property
    def box(self) -> Box | None:
        """Its number and its place, if it is a region."""
        return self.region.box if self.region else None

    @property
    def is_identified(self) -> bool:
        """Whether it has a digest, or the content to compute one."""
        return bool(self.known_digest) or self.content is not None

    @property
    def digest(self) -> bytes:
        """The SHA-256 of its whole picture."""
        if not self.known_digest and self.content is not None:
            self.known_digest = self.shared.whole.digest if self.shared else _digest(self.content)
        return self.known_digest

    @property
    def key(self) -> bytes:
        """Its part of a key in the cache, which covers all of it that its values depend on."""
        if self.region is None:
            return self.digest[:_KEY_BYTES]
        # The regions of a picture differ only in their last bytes, and so lie together in an index.
        both = hashlib.sha256(self.digest + self.region.picture.digest).digest()
        return both[:_KEY_BYTES] + self.region.index.to_bytes(3)

    def read(self, max_side: int = 0) -> None:
        """Fetch the content, or raise `UnreadableImageError` with the reason.

        The path may lead to another file by now, so the signature and the digest are taken anew.
        A picture in memory may be reduced to `max_side`.
        """
        self.signature = self.known_digest = b""
        if self.shared:
            whole = self.shared.read()
            self.content, self.signature = whole.content, whole.signature
            self.known_digest = whole.known_digest
        elif self.path is not None:
            self.content, status = read_file(self.path)
            self.signature = signature_of(self.path, status)
        else:
            self.content = content_of(self.source, max_side)

    def release(self) -> None:
        """Free the memory of the content."""
        self.content = self.shared = None


@dataclass(eq=False)
class SharedPicture:
    """A picture that is read and decoded once for all its regions, by whichever thread is first.

    It lasts for as long as a record that has not been released refers to it.
    """

    whole: Record
    marked: MarkedPicture
    _opened: tuple[Image, Regions] | None = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def read(self) -> Record:
        """Return the record of the whole picture, with its content."""
        with self._lock:
            if self.whole.content is None:
                self.whole.read()
        return self.whole

    def opened(self, rendering: Rendering) -> tuple[Image, Regions]:
        """Return the picture at its full size, and its regions."""
        if opened := self._opened:
            return opened
        content = cast(Content, self.read().content)
        with self._lock:
            if self._opened is None:
                image = full_image(content, rendering)
                if (image.width, image.height) != self.marked.size:
                    raise UnreadableImageError("its size has changed since its regions were found")
                self._opened = image, Regions.unpacked(self.marked.packed)
            return self._opened

    def close(self) -> None:
        """Free the decoded picture, which is opened again should it be needed after all."""
        self._opened = None

    def __reduce__(self) -> tuple[Any, ...]:
        return SharedPicture, (self.whole, self.marked)


def records_of(sources: Iterable[Source]) -> Iterator[Record]:
    """Yield a record for each sample. Regions of one picture that follow one another share it."""
    shared, positions = None, count()
    for source in sources:
        if not isinstance(source, Region):
            yield Record.of(source, next(positions))
            continue
        size = 0
        if shared is None or shared.marked is not source.picture:
            shared = SharedPicture(Record.of(source.source, next(positions)), source.picture)
            size = shared.whole.size
        whole = shared.whole
        yield Record(
            whole.source,
            whole.name,
            whole.path,
            size,
            whole.signature,
            region=source,
            shared=shared,
        )


def _digest(content: Content) -> bytes:
    if isinstance(content, bytes):
        return hashlib.sha256(content).digest()
    array = np.ascontiguousarray(content)
    digest = hashlib.sha256(repr((array.shape, array.dtype.str)).encode())
    digest.update(array.data)
    return digest.digest()
