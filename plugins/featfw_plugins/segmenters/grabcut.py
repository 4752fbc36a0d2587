"""The foreground that OpenCV's GrabCut finds.

GrabCut takes a thin border as certain background. It then alternates between modelling the colours
of foreground and background, and cutting the image where those models and its edges suggest.

It is slow, so it runs for a few rounds on a small copy, and the mask is enlarged. Li, Tan, Wu and
Yu do not say how they start it; the border is featfw's choice.
"""

import numpy as np

from featfw import Array, Image, Segmenter

LEAST_SHARE = 0.02

_SIDE = 96
_ITERATIONS = 3
_BORDER = round(0.05 * _SIDE)


class GrabCut(Segmenter):
    """Find one foreground object, as the second paper does. Without one, take the whole picture."""

    source = "Rother, Kolmogorov and Blake 2004"
    libraries = ("cv2",)

    def segment(self, image: Image) -> Array:
        mask = foreground(image, image.width, image.height)
        return np.ones((image.height, image.width), bool) if mask is None else mask


def foreground(image: Image, width: int, height: int) -> Array | None:
    """Return a mask of this size, or None, with a remark, if it is under `LEAST_SHARE` of all."""
    import cv2

    labels = np.zeros((_SIDE, _SIDE), np.uint8)
    box = (_BORDER, _BORDER, _SIDE - 2 * _BORDER, _SIDE - 2 * _BORDER)
    # GrabCut starts with k-means. OpenCV keeps a generator for each thread, so this is repeatable.
    cv2.setRNGSeed(0)
    pixels = image.resized(_SIDE, _SIDE).pixels
    cv2.grabCut(pixels, labels, box, None, None, _ITERATIONS, cv2.GC_INIT_WITH_RECT)
    mask = labels == cv2.GC_PR_FGD
    if mask.mean() < LEAST_SHARE:
        image.remark(f"used the whole image, as the foreground was under {LEAST_SHARE:.0%}")
        return None
    rows, columns = ((2 * np.arange(side) + 1) * _SIDE // (2 * side) for side in (height, width))
    return np.ascontiguousarray(mask[rows][:, columns])
