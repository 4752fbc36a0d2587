"""A photo of a group, which is decoded only as finely as is needed."""

import math
from functools import cached_property

import cv2
import numpy as np

from featfw import Array, FileFacts, ImageFile
from featfw_plugins.copy_detectors.examination.pixels import Size, averaged

# At this length a picture shows whether it is sharp, and a page has letters.
VIEW_SIDE = 700
# A file that does not declare its step is taken to have that of a JPEG at quality 75.
_USUAL_STEP = 8
# Converting from a wider gamut to sRGB magnifies the errors of compression by up to this.
_WIDE_GAMUT = 1.5
# So many photos of a group keep their pixels in memory.
_MOST_LOADED = 4
# The channels of a grey picture differ by no more levels than this.
_GREY_SPREAD = 2


class Photo:
    """A file, and the fields of its thorough sketch.

    `loaded` is shared by the photos of a group. It lists those that were used last.
    """

    def __init__(self, file: ImageFile, sketch: Array, loaded: list[Photo]) -> None:
        self.file, self.sketch, self._loaded = file, sketch, loaded
        self._pictures: dict[int, Array] = {}

    @property
    def facts(self) -> FileFacts:
        """What its file holds besides the pixels."""
        return self.file.facts

    @property
    def size(self) -> Size:
        """Its full width and height, upright."""
        return self.facts.size

    @property
    def step(self) -> float:
        """The step to which its compression rounds, as declared or else as is usual."""
        step = _USUAL_STEP if self.facts.step is None else self.facts.step
        return _WIDE_GAMUT * step if self.facts.has_profile else step

    @cached_property
    def is_grey(self) -> bool:
        """Whether it has no colour."""
        if np.ptp(self.sketch["colours"], axis=2).max() > _GREY_SPREAD:
            return False
        red, green, blue = cv2.split(self.at_least(VIEW_SIDE))
        return all(cv2.absdiff(green, other).max() <= _GREY_SPREAD for other in (red, blue))

    def at_least(self, side: float) -> Array:
        """Return its pixels, halved as often as leaves the longer side at least so long."""
        self._load()
        longer = max(self.size)
        factor = 2 ** int(max(0, math.log2(longer / side)))
        if factor not in self._pictures:
            if any(finer < factor for finer in self._pictures):
                width, height = (math.ceil(length / factor) for length in self.size)
                self._pictures[factor] = averaged(
                    self.at_least(2 * longer / factor), (width, height)
                )
            else:
                self._pictures[factor] = self.file.pixels(math.ceil(longer / factor))
        return self._pictures[factor]

    def unload(self) -> None:
        """Free the memory of its pixels."""
        self._loaded.remove(self)
        self._pictures = {}

    def _load(self) -> None:
        """Make room for its pixels, by having the photo that has waited longest give up its own."""
        if self in self._loaded:
            self._loaded.remove(self)
        self._loaded.append(self)
        if len(self._loaded) > _MOST_LOADED:
            self._loaded[0].unload()
