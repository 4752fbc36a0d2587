"""Reading a picture on a moved, turned or scaled grid.

A place in a picture is given in *unit coordinates*: (0, 0) is its top left corner and (1, 1) its
bottom right corner, whatever its size. A *transform* is a 2×3 matrix that takes (x, y, 1) to
another such place.
"""

from functools import cache

import numpy as np

from featfw import Array, kernel

IDENTITY = np.eye(2, 3, dtype=np.float32)


@cache
def grid(side: int) -> Array:
    """Return x, y and 1 at the centres of the pixels of a square picture, as 3×side² float32."""
    y, x = (np.indices((side, side)).reshape(2, -1) + 0.5) / side
    return np.array([x, y, np.ones_like(x)], np.float32)


def invert(transforms: Array) -> Array:
    """Return the transforms that undo N transforms."""
    linear = np.linalg.inv(transforms[..., :2])
    return np.concatenate([linear, -linear @ transforms[..., 2:]], axis=-1)


def shrink(picture: Array, thumbnail: Array) -> None:
    """Fill a square uint8 thumbnail from one float32 picture, 1×H×W, that is blurred enough."""
    values = np.empty((1, thumbnail.size), np.float32)
    _shrink(picture, np.zeros(1, np.int64), IDENTITY[None], grid(len(thumbnail)), values, thumbnail)


@kernel(brief=True)
def _shrink(
    picture: Array, which: Array, transform: Array, places: Array, values: Array, thumbnail: Array
) -> None:
    sample(picture, which, transform, places, values)
    for y in range(len(thumbnail)):
        for x in range(len(thumbnail)):
            thumbnail[y, x] = np.rint(values[0, y * len(thumbnail) + x])


@kernel(fastmath=True)
def sample(pictures: Array, which: Array, transforms: Array, places: Array, values: Array) -> None:
    """Fill each row of `values` from picture `which[row]`: bilinear, and repeating the edge."""
    one, half, zero = np.float32(1), np.float32(0.5), np.float32(0)
    height, width = np.float32(pictures.shape[1]), np.float32(pictures.shape[2])
    # Stopping just short of the last pixel keeps the next one inside the picture.
    last_y, last_x = height - np.float32(1.001), width - np.float32(1.001)
    for row in range(len(values)):
        picture = pictures[which[row]]
        xx, xy, x0 = transforms[row, 0, 0], transforms[row, 0, 1], transforms[row, 0, 2]
        yx, yy, y0 = transforms[row, 1, 0], transforms[row, 1, 1], transforms[row, 1, 2]
        for i in range(values.shape[1]):
            x = (xx * places[0, i] + xy * places[1, i] + x0) * width - half
            y = (yx * places[0, i] + yy * places[1, i] + y0) * height - half
            x = zero if x < zero else last_x if x > last_x else x
            y = zero if y < zero else last_y if y > last_y else y
            left, top = np.uint32(x), np.uint32(y)
            right, bottom = np.uint32(left + 1), np.uint32(top + 1)
            x, y = x - np.float32(left), y - np.float32(top)
            upper = (one - x) * picture[top, left] + x * picture[top, right]
            lower = (one - x) * picture[bottom, left] + x * picture[bottom, right]
            values[row, i] = (one - y) * upper + y * lower


@kernel()
def cell_means(pixels: Array, side: int) -> Array:
    """Return the mean colour in each of side×side cells, from every other row and column."""
    height, width = pixels.shape[:2]
    means = np.empty((side, side, 3), np.uint8)
    for row, column in np.ndindex(side, side):
        top, left = row * height // side, column * width // side
        red = green = blue = count = 0
        for y in range(top, max(top + 1, (row + 1) * height // side), 2):
            for x in range(left, max(left + 1, (column + 1) * width // side), 2):
                red, green = red + pixels[y, x, 0], green + pixels[y, x, 1]
                blue, count = blue + pixels[y, x, 2], count + 1
        cell = means[row, column]
        cell[0], cell[1], cell[2] = red // count, green // count, blue // count
    return means
