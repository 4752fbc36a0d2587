"""The foreground that OpenCV's GrabCut finds.

GrabCut takes a thin border as certain background. It then alternates between modelling the colours
of foreground and background, and cutting the image where those models and its edges suggest.

It is slow, so it runs for a few rounds on a small copy, and the mask is enlarged. Li, Tan, Wu and
Yu do not say how they start it; the border is featfw's choice.
"""

import numpy as np

from featfw import Array, Image

LEAST_SHARE = 0.02

_SIDE = 96
_ITERATIONS = 3
_BORDER = round(0.05 * _SIDE)


def foreground(image: Image, side: int) -> Array | None:
    """Return a side × side mask, or None if it would cover under `LEAST_SHARE` of the image."""
    import cv2

    labels = np.zeros((_SIDE, _SIDE), np.uint8)
    box = (_BORDER, _BORDER, _SIDE - 2 * _BORDER, _SIDE - 2 * _BORDER)
    # GrabCut starts with k-means. OpenCV keeps a generator for each thread, so this is repeatable.
    cv2.setRNGSeed(0)
    pixels = image.resized(_SIDE, _SIDE).pixels
    cv2.grabCut(pixels, labels, box, None, None, _ITERATIONS, cv2.GC_INIT_WITH_RECT)
    mask = labels == cv2.GC_PR_FGD
    if mask.mean() < LEAST_SHARE:
        return None
    nearest = (2 * np.arange(side) + 1) * _SIDE // (2 * side)
    return np.ascontiguousarray(mask[nearest][:, nearest])
