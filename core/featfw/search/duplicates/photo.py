"""A photo of a group, which is decoded only as finely as is needed."""

import hashlib
import math
from functools import cached_property

import cv2
import numpy as np

from featfw.images.decode import decode, read_file, upright_size
from featfw.images.facts import PROFILE, FileFacts, file_facts
from featfw.images.geometry import Size
from featfw.search.duplicates.pixels import averaged
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError

# At this length a picture shows whether it is sharp, and a page has letters.
VIEW_SIDE = 700
# A file that does not declare its step is taken to have that of a JPEG at quality 75.
_USUAL_STEP = 8
# Converting from a wider gamut to sRGB magnifies the errors of compression by up to this.
_WIDE_GAMUT = 1.5
# So many photos of a group keep their bytes and pixels in memory.
_MOST_LOADED = 4
# The channels of a grey picture differ by no more levels than this.
_GREY_SPREAD = 2


class Photo:
    """A file with this `digest`, and the fields of its thorough sketch.

    `loaded` is shared by the photos of a group. It lists those that were used last.
    """

    def __init__(self, path: str, digest: bytes, sketch: Array, loaded: list[Photo]) -> None:
        self.path, self.digest, self.sketch = path, digest, sketch
        self._loaded, self._content = loaded, b""
        self._pictures: dict[int, Array] = {}

    @cached_property
    def facts(self) -> FileFacts:
        """Its facts. A file whose facts Pillow cannot read counts as deep, and so is kept."""
        content, nothing = self._load(), frozenset[str]()
        try:
            return file_facts(content)
        except Exception:
            return FileFacts("", upright_size(self.path), 1, True, nothing, {}, nothing, None)

    @property
    def size(self) -> Size:
        """Its full width and height, upright."""
        return self.facts.size

    @property
    def step(self) -> float:
        """The step to which its compression rounds, as declared or else as is usual."""
        step = _USUAL_STEP if self.facts.step is None else self.facts.step
        return _WIDE_GAMUT * step if PROFILE in self.facts.extras else step

    @cached_property
    def is_grey(self) -> bool:
        """Whether it has no colour."""
        if np.ptp(self.sketch["colours"], axis=2).max() > _GREY_SPREAD:
            return False
        red, green, blue = cv2.split(self.at_least(VIEW_SIDE))
        return all(cv2.absdiff(green, other).max() <= _GREY_SPREAD for other in (red, blue))

    def at_least(self, side: float) -> Array:
        """Return its pixels, halved as often as leaves the longer side at least so long."""
        content, longer = self._load(), max(self.size)
        factor = 2 ** int(max(0, math.log2(longer / side)))
        if factor not in self._pictures:
            if any(finer < factor for finer in self._pictures):
                width, height = (math.ceil(length / factor) for length in self.size)
                self._pictures[factor] = averaged(
                    self.at_least(2 * longer / factor), (width, height)
                )
            else:
                self._pictures[factor] = decode(content, math.ceil(longer / factor))
        return self._pictures[factor]

    def unload(self) -> None:
        """Free the memory of its bytes and pixels."""
        self._loaded.remove(self)
        self._content, self._pictures = b"", {}

    def _load(self) -> bytes:
        """Return the file's bytes, and make the photo that has waited longest give up its own."""
        if self in self._loaded:
            self._loaded.remove(self)
        else:
            self._content = read_file(self.path)
            if hashlib.sha256(self._content).digest() != self.digest:
                raise UnreadableImageError(f"{self.path} has changed since it was first read")
        self._loaded.append(self)
        if len(self._loaded) > _MOST_LOADED:
            self._loaded[0].unload()
        return self._content
