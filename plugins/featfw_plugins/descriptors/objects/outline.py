"""The outer outline of a silhouette."""

import math

import numpy as np

from featfw import Array, Image
from featfw_plugins.descriptors.objects.base import silhouette

# Gaps are closed on a copy that has about this area, and at most this side.
_AREA, _MOST_SIDE = 100**2, 400


def outline(image: Image) -> Array:
    """Return the largest piece's corners as x + iy, through its border pixels' centres, closed."""
    return _corners(np.ascontiguousarray(image.view(silhouette)).view(np.uint8))


def outline_without_gaps(image: Image, share: float) -> Array:
    """Return the outline after a morphological closing by a disc, of radius `share` × √area."""
    import cv2

    x, y, width, height = cv2.boundingRect(image.view(silhouette).view(np.uint8))
    mask = image.view(silhouette)[y : y + height, x : x + width]
    scale = min(math.sqrt(_AREA / np.count_nonzero(mask)), _MOST_SIDE / max(mask.shape))
    size = max(1, round(scale * width)), max(1, round(scale * height))
    shares = cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_AREA)
    radius = round(share * math.sqrt(_AREA))
    small = np.pad(shares >= min(128, shares.max()), radius + 1).view(np.uint8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    corners = _corners(cv2.morphologyEx(small, cv2.MORPH_CLOSE, disc))
    return (corners - (radius + 0.5) * (1 + 1j)) / scale + complex(x, y)


def _corners(mask: Array) -> Array:
    import cv2

    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    # Among pieces without any area, such as lines, the longest wins.
    largest = max(contours, key=lambda each: (cv2.contourArea(each), cv2.arcLength(each, True)))
    corners = np.concatenate([largest, largest[:1]]).astype(np.float64)
    return np.asarray(corners.view(np.complex128).ravel())
