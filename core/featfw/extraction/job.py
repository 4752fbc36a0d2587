"""The work done for one image, which is the same on a local thread and on a cluster's worker."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from featfw.extraction.describe import checked_values
from featfw.extraction.keys import descriptor_key
from featfw.images.decode import ImageLike, decode, is_encoded, load_pixels, name_of, read_encoded
from featfw.images.degrade import Degradation
from featfw.images.image import Image, with_remarks
from featfw.plugin.interfaces import Descriptor
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError
from featfw.support.kernels import start_numba


@dataclass
class Described:
    """One descriptor's output for one image."""

    values: Array
    remarks: list[str]
    cached: bool = False


@dataclass
class Item:
    """One image on its way through extraction. It ends with every output, or with an `error`."""

    name: str
    outputs: list[Described | None]
    digest: bytes = b""
    error: str = ""
    content: bytes | Array | None = field(default=None, repr=False)
    is_path: bool = False

    @property
    def pending(self) -> bool:
        """Whether some descriptor has yet to see the image."""
        return not self.error and None in self.outputs

    @property
    def described(self) -> list[Described]:
        """The outputs of a finished item."""
        return [output for output in self.outputs if output]


@dataclass(frozen=True)
class Job:
    """Everything that decides an image's features, apart from the image."""

    descriptors: tuple[Descriptor, ...]
    max_side: int
    degradation: Degradation = field(default_factory=Degradation)
    seed: int = 0

    @cached_property
    def keys(self) -> list[bytes]:
        """For each descriptor, a digest of all that its values depend on."""
        damage = self.degradation and (
            self.degradation,
            self.degradation.import_library(),
            self.seed,
        )
        return [descriptor_key(d, (self.max_side, damage)) for d in self.descriptors]

    def import_libraries(self) -> None:
        """Make every heavy import now, so that none runs beside working threads."""
        for descriptor in self.descriptors:
            descriptor.import_libraries()
        self.degradation.import_library()
        start_numba()

    def read(self, source: ImageLike, position: int = 0) -> Item:
        """Fetch an image and digest its content. A file is not decoded yet."""
        item = Item(name_of(source) or f"image {position}", [None] * len(self.descriptors))
        item.is_path = isinstance(source, str | os.PathLike)
        if is_encoded(source):
            try:
                item.content = read_encoded(source)
                item.digest = hashlib.sha256(item.content).digest()
            except UnreadableImageError as error:
                item.error = str(error)
        else:
            item.content = np.ascontiguousarray(load_pixels(source, self.max_side))
            digest = hashlib.sha256(repr(item.content.shape).encode())
            digest.update(item.content.data)
            item.digest = digest.digest()
        return item

    def image(self, item: Item) -> Image | None:
        """Decode and degrade an item's content, and let go of it. On failure, set its `error`."""
        content, item.content = item.content, None
        if content is None:
            return None
        try:
            pixels = decode(content, self.max_side) if isinstance(content, bytes) else content
        except UnreadableImageError as error:
            item.error = str(error)
            return None
        if self.degradation:
            pixels = self.degradation.apply(
                pixels, np.random.default_rng([self.seed, *item.digest])
            )
        return Image(pixels)

    def complete(self, item: Item) -> Item:
        """Compute the outputs that an item lacks."""
        if item.pending and (image := self.image(item)):
            for index, descriptor in enumerate(self.descriptors):
                if item.outputs[index] is None:
                    values, remarks = with_remarks(checked_values, descriptor, image, item.name)
                    item.outputs[index] = Described(values, remarks)
        item.content = None
        return item
