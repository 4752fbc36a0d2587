"""The outer outline of a silhouette."""

import numpy as np

from featfw import Array, Image
from featfw_plugins.descriptors.objects.base import silhouette


def outline(image: Image) -> Array:
    """Return the largest piece's corners as x + iy, through its border pixels' centres, closed."""
    import cv2

    mask = np.ascontiguousarray(image.view(silhouette)).view(np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(contours, key=lambda contour: (cv2.contourArea(contour), np.ptp(contour)))
    corners = np.concatenate([largest, largest[:1]]).astype(np.float64)
    return np.asarray(corners.view(np.complex128).ravel())
