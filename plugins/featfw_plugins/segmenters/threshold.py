"""Otsu's threshold: the level that best parts a histogram into two classes."""

import numpy as np

from featfw import Array, Image, Segmenter


class Threshold(Segmenter):
    """Part the dark pixels from the bright, and take the side that covers less of the border.

    A picture with one band is parted by its own samples, and any other by its grey levels.
    """

    source = "Otsu 1979"
    libraries = ("cv2",)

    def segment(self, image: Image) -> Array:
        return foreground(image)


def foreground(image: Image) -> Array:
    """Return the mask of the objects. A flat picture has none."""
    import cv2

    levels = _whole_levels(image.samples[..., 0]) if image.samples.shape[2] == 1 else image.grey
    threshold, _ = cv2.threshold(levels, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    is_bright = np.asarray(levels > threshold)
    border = np.concatenate([is_bright[0], is_bright[-1], is_bright[1:-1, 0], is_bright[1:-1, -1]])
    # If the border is shared equally, the objects are the smaller part.
    share = is_bright.mean() if border.mean() == 0.5 else border.mean()
    return is_bright if share <= 0.5 else ~is_bright


def _whole_levels(samples: Array) -> Array:
    """Return samples in one of the two types that OpenCV takes."""
    if samples.dtype in (np.uint8, np.uint16):
        return samples
    finite = samples[np.isfinite(samples)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0, 0)
    shares = np.nan_to_num((samples.astype(float) - low) / (high - low or 1)).clip(0, 1)
    return np.asarray(np.rint(shares * 65535), np.uint16)
