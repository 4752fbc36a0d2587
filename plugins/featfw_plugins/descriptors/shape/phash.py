"""The perceptual hash: which of a picture's 64 lowest frequencies are above their median.

1. Convert the picture to grey, and reduce it to 32×32 with a Lanczos filter.
2. Take the 8×8 lowest frequencies of its DCT.
3. Set the bit of each that is over their median.

Step 1 gives Pillow's pixels, which ImageHash uses.
Step 2 computes only the frequencies that are kept.
"""

from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Descriptor, Image, invariants
from featfw.distances import Manhattan
from featfw_plugins.descriptors.shape.lanczos import small_grey

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIDE, KEPT = 32, 8

_DCT = np.cos(np.pi * np.outer(np.arange(KEPT), np.arange(SIDE) + 0.5) / SIDE)
_DECIMALS = 6  # A frequency that a picture lacks must be 0, and not rounding noise.


class PerceptualHash(Descriptor):
    """Give the 64 bits of ImageHash's `phash`, row by row, as 0 or 1."""

    source = "Zauner 2010"
    value_range = (0, 1)
    invariants = (
        invariants.CHANNEL_ORDER.where("it is grey", prepare=lambda pixels: pixels[..., [0, 0, 0]]),
    )
    search_distance = Manhattan()  # Between bits it is Hamming's distance.

    def names(self) -> list[str]:
        return [f"down{down}_across{across}" for down, across in np.ndindex(KEPT, KEPT)]

    def describe(self, image: Image) -> Array:
        frequencies = (_DCT @ small_grey(image, SIDE) @ _DCT.T).ravel().round(_DECIMALS)
        # Being over the median of 64 is being over the 32nd.
        return np.asarray(frequencies > np.sort(frequencies)[KEPT**2 // 2 - 1])

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        axes = figure.subplots()
        axes.imshow(values.reshape(KEPT, KEPT), "Greys", vmin=0, vmax=1)
        axes.set(title=np.packbits(values > 0).tobytes().hex(), xticks=[], yticks=[])
