"""Small operations on arrays of pixels, which the other modules here share."""

import cv2
import numpy as np

from featfw import Array

type Size = tuple[int, int]
"""A width and a height."""


def size_of(picture: Array) -> Size:
    """Return the width and height."""
    return picture.shape[1], picture.shape[0]


def grey(picture: Array) -> Array:
    """Return the brightness of RGB pixels."""
    return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))


def averaged(picture: Array, size: Size) -> Array:
    """Return the picture in a smaller size, with each pixel the mean of those that it covers."""
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))


def halved(picture: Array) -> Array:
    """Return the means of 2×2 pixels, as JPEG keeps colour."""
    width, height = size_of(picture)
    if width % 2 or height % 2:
        picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return averaged(picture, ((width + 1) // 2, (height + 1) // 2))


def rim(picture: Array) -> Array:
    """Return the pixels along the four sides."""
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def spread(mask: Array, side: int) -> Array:
    """Return a mask in which each marked pixel has grown to a square."""
    return np.asarray(cv2.dilate(mask.view(np.uint8), np.ones((side, side)))).view(bool)


def warped(values: Array, matrix: Array, size: Size) -> tuple[Array, Array]:
    """Return the value where the matrix puts each pixel, and whether that is inside the map."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(values, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    inside = cv2.warpAffine(np.ones(values.shape[:2], np.uint8), matrix, size, flags=flags)
    return moved, inside.view(bool)
