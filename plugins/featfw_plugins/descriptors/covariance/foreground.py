"""The foreground that OpenCV's GrabCut finds."""

import numpy as np

from featfw import Array, Image

LEAST_SHARE = 0.02

_SIDE = 96
_ITERATIONS = 3
_INSET = round(0.05 * _SIDE)


def foreground(image: Image, side: int) -> Array | None:
    """Return a side × side mask, or None if it covers under `LEAST_SHARE`."""
    import cv2

    labels = np.zeros((_SIDE, _SIDE), np.uint8)
    box = (_INSET, _INSET, _SIDE - 2 * _INSET, _SIDE - 2 * _INSET)
    # GrabCut starts with k-means. OpenCV keeps a generator for each thread, so this is repeatable.
    cv2.setRNGSeed(0)
    pixels = image.resized(_SIDE, _SIDE).pixels
    cv2.grabCut(pixels, labels, box, None, None, _ITERATIONS, cv2.GC_INIT_WITH_RECT)
    mask = labels == cv2.GC_PR_FGD
    if mask.mean() < LEAST_SHARE:
        return None
    nearest = (2 * np.arange(side) + 1) * _SIDE // (2 * side)
    return np.ascontiguousarray(mask[nearest][:, nearest])
