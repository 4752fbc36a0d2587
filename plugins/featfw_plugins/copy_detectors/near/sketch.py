"""The quick and the thorough settings, and the sketch that each keeps of a photo.

A sketch is all that the search needs of a photo: the codes and frames of its keypoints, to propose
copies, a small square grey thumbnail, to confirm them, and a few mean colours.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from featfw import Array, Image
from featfw_plugins.copy_detectors.near.keypoints import find_keypoints
from featfw_plugins.copy_detectors.near.warp import cell_means, shrink

# Longer pictures are squeezed to this shape, so that their short side still holds a few patches.
_LONGEST_ASPECT = 4.0
COLOUR_SIDE = 4


@dataclass(frozen=True)
class SearchSettings:
    """How hard to look for copies."""

    name: str
    side: int
    """Keypoints are found in a picture of the photo's shape, with the area of this square."""
    blurs: tuple[float, ...]
    """The blur of each level of that picture, in pixels."""
    keypoints: int
    thumbnail_side: int
    thumbnail_level: int
    """The level whose blur is about one pixel of the thumbnail, so that moving it is exact."""
    sortings: int
    """In how many orders the codes are sorted to find their neighbours."""
    proposals: int
    """How many other photos each photo proposes as its copies."""

    @cached_property
    def layout(self) -> np.dtype[Any]:
        """The fields of a sketch. A code of 0 means that there is no keypoint."""
        return np.dtype(
            [
                ("codes", "<u8", (self.keypoints,)),
                ("frames", "<i2", (self.keypoints, 2, 3)),
                ("thumbnail", "u1", (self.thumbnail_side, self.thumbnail_side)),
                ("colours", "u1", (COLOUR_SIDE, COLOUR_SIDE, 3)),
            ]
        )

    @property
    def length(self) -> int:
        """The number of bytes in a sketch."""
        return self.layout.itemsize

    def sketch(self, image: Image) -> Array:
        """Return the sketch of a photo, as `length` values of uint8."""
        aspect = min(max(image.width / image.height, 1 / _LONGEST_ASPECT), _LONGEST_ASPECT)
        stretch = math.sqrt(aspect)
        grey = image.resized_grey(round(self.side * stretch), round(self.side / stretch))
        sketch = np.zeros(self.length, np.uint8)
        fields = sketch.view(self.layout)[0]
        levels = find_keypoints(grey, self.blurs, fields["codes"], fields["frames"])
        shrink(levels[self.thumbnail_level, None], fields["thumbnail"])
        fields["colours"] = cell_means(image.pixels, COLOUR_SIDE)
        return sketch

    def unpack(self, sketches: Array) -> Array:
        """Return N×`length` bytes as N records with the fields of `layout`."""
        return np.ascontiguousarray(sketches).view(self.layout)[:, 0]


# Fewer keypoints or a smaller picture start to lose copies with a caption.
QUICK = SearchSettings(
    name="quick",
    side=64,
    blurs=tuple(2 ** (level / 2) for level in range(5)),
    keypoints=40,
    thumbnail_side=48,
    thumbnail_level=0,
    sortings=6,
    proposals=6,
)
# Finer and coarser levels, closer together, also find tight crops and pictures within a frame.
THOROUGH = SearchSettings(
    name="thorough",
    side=112,
    blurs=tuple(2 ** (level / 3) for level in range(10)),
    keypoints=160,
    thumbnail_side=64,
    thumbnail_level=2,
    sortings=8,
    proposals=8,
)
