"""The work done for each photo, which is the same on a thread, in a process and on a cluster."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from featfw.distances import Distance
from featfw.features.batch import Batch, Column
from featfw.features.decoded import DecodedPhotos
from featfw.features.describe import checked_values
from featfw.features.keys import plugin_key
from featfw.images.decode import ImageLike, decode, is_encoded, load_pixels, read_encoded
from featfw.images.degrade import Degradation
from featfw.images.image import Image, with_remarks
from featfw.interfaces.kinds import Descriptor
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError, UsageError
from featfw.support.kernels import start_numba


class ByteDescriptor(Descriptor):
    """A descriptor of featfw's own whose values are bytes, and are kept as such."""

    def names(self) -> list[str]:
        return [f"byte{position}" for position in range(self.length)]


class Photo(NamedTuple):
    """A photo that has been read but not decoded.

    Attributes:
        name: Its path, or its position in words.
        content: A file's bytes, or pixels at the working size.
        digest: A digest of the content, if one was asked for.
        is_file: Whether the name is a path from which the content can be read again.
        wanted: The positions of the descriptors that have yet to see it.
    """

    name: str
    content: bytes | Array
    digest: bytes = b""
    is_file: bool = False
    wanted: Sequence[int] = ()


@dataclass(frozen=True)
class Describer:
    """Everything that decides a photo's features, apart from the photo.

    `decoded` only saves time: it has the pixels of photos that an earlier pass has decoded.
    With `for_search`, each column holds what its descriptor's distance stores of the values.
    """

    descriptors: tuple[Descriptor, ...]
    max_side: int
    degradation: Degradation = field(default_factory=Degradation)
    seed: int = 0
    for_search: bool = False
    decoded: DecodedPhotos = field(default_factory=DecodedPhotos)

    @cached_property
    def columns(self) -> list[Column]:
        """The column that each descriptor fills."""
        return list(map(self._column, self.descriptors))

    @cached_property
    def keys(self) -> list[bytes]:
        """For each descriptor, a digest of all that its values depend on."""
        damage = self.degradation and (
            self.degradation,
            self.degradation.import_library(),
            self.seed,
        )
        return [
            plugin_key(d, (self.max_side, damage, self._is_reduced(d))) for d in self.descriptors
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process gets no decoded photos, and has to arrive at its own keys.
        return Describer, (
            self.descriptors,
            self.max_side,
            self.degradation,
            self.seed,
            self.for_search,
        )

    def import_libraries(self) -> None:
        """Make every heavy import now, so that none runs beside working threads."""
        for descriptor in self.descriptors:
            descriptor.import_libraries()
        self.degradation.import_library()
        start_numba()

    def read(self, source: ImageLike, name: str, *, digest: bool = False) -> Photo:
        """Fetch a photo's content, or raise `UnreadableImageError` with the reason."""
        content: bytes | Array
        if is_encoded(source):
            content = read_encoded(source)
        else:
            content = np.ascontiguousarray(load_pixels(source, self.max_side))
        is_file = isinstance(source, str | os.PathLike)
        return Photo(name, content, _digest(content) if digest else b"", is_file)

    def image(self, photo: Photo) -> Image:
        """Decode and degrade a photo, or raise `UnreadableImageError` with the reason."""
        content = photo.content
        if not isinstance(content, bytes):
            pixels = content
        elif (kept := self.decoded.get(photo.digest)) is not None:
            pixels = kept
        else:
            pixels = decode(content, self.max_side)
            self.decoded.offer(photo.digest, pixels, len(content))
        if self.degradation:
            random = np.random.default_rng([self.seed, *(photo.digest or _digest(content))])
            pixels = self.degradation.apply(pixels, random)
        return Image(pixels)

    def describe(self, photos: Sequence[Photo]) -> Batch:
        """Return the values that the photos are wanted for."""
        batch = Batch.empty(len(photos), self.columns)
        for row, photo in enumerate(photos):
            batch.digests[row] = photo.digest
            try:
                image = self.image(photo)
            except UnreadableImageError as error:
                batch.errors[row] = str(error)
                continue
            for column in photo.wanted:
                descriptor = self.descriptors[column]
                values, remarks = with_remarks(self._values, descriptor, image, photo.name)
                batch.values[column][row], batch.filled[row, column] = values, True
                if remarks:
                    batch.remarks[row, column] = remarks
        return batch

    def _is_reduced(self, descriptor: Descriptor) -> bool:
        """Return whether its column holds other than its values, and so needs its own key."""
        return self.for_search and type(descriptor.search_distance).stored is not Distance.stored

    def _column(self, descriptor: Descriptor) -> Column:
        if self._is_reduced(descriptor):
            row = _stored(descriptor, np.zeros(descriptor.length, np.float32))
            return Column(len(row), row.dtype.str)
        return Column(descriptor.length, "u1" if isinstance(descriptor, ByteDescriptor) else "<f4")

    def _values(self, descriptor: Descriptor, image: Image, name: str) -> ArrayLike:
        if isinstance(descriptor, ByteDescriptor):
            return descriptor.describe(image)
        values = checked_values(descriptor, image, name)
        return _stored(descriptor, values) if self._is_reduced(descriptor) else values


def _stored(descriptor: Descriptor, values: Array) -> Array:
    with descriptor.blamed("to store its values for a search"):
        return np.asarray(descriptor.search_distance.stored(values[None])[0])


def _digest(content: bytes | Array) -> bytes:
    if isinstance(content, bytes):
        return hashlib.sha256(content).digest()
    digest = hashlib.sha256(repr(content.shape).encode())
    digest.update(content.data)
    return digest.digest()


def check_max_side(max_side: int) -> int:
    """Return a valid working size."""
    if not isinstance(max_side, Integral) or int(max_side) < 0:
        raise UsageError(f"max side must be a number of pixels, or 0 for all; not {max_side!r}.")
    return int(max_side)
