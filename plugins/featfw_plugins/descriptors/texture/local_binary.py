"""Local binary patterns, which `lbp`, `sigma` and `covariance` share."""

import numpy as np

from featfw import Array, Image, kernel


def lbp_codes(image: Image, width: int, height: int) -> Array:
    """Return each pixel's code at this size; a view for `Image.view`.

    Bit 0 is set if the right neighbour is at least as bright, and the rest follow anticlockwise.
    Edge pixels are repeated outwards.
    """
    return _codes(image.resized_grey(width, height))


@kernel()
def _codes(grey: Array) -> Array:
    height, width = grey.shape
    padded = np.empty((height + 2, width + 2), np.uint8)
    for y in range(height + 2):
        source, row = grey[min(max(y - 1, 0), height - 1)], padded[y]
        for x in range(width):
            row[x + 1] = source[x]
        row[0], row[width + 1] = source[0], source[width - 1]
    codes = np.empty((height, width), np.uint8)
    for y in range(height):
        above, level, below, out = padded[y], padded[y + 1], padded[y + 2], codes[y]
        for x in range(width):
            centre = level[x + 1]
            out[x] = (
                (level[x + 2] >= centre)
                | (above[x + 2] >= centre) << 1
                | (above[x + 1] >= centre) << 2
                | (above[x] >= centre) << 3
                | (level[x] >= centre) << 4
                | (below[x] >= centre) << 5
                | (below[x + 1] >= centre) << 6
                | (below[x + 2] >= centre) << 7
            )
    return codes
