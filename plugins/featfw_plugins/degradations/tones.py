"""The degradations that leave each pixel in its place."""

import io

import numpy as np
from PIL import Image as Pillow

from featfw import Array, Degrader, param


class SaltAndPepper(Degrader):
    """Turn some pixels black, and as many white."""

    share: float = param(0.05, "The share of the pixels.", minimum=0, maximum=1)

    def apply(self, pixels: Array, random: np.random.Generator) -> Array:
        draws, damaged = random.random(pixels.shape[:2], dtype=np.float32), pixels.copy()
        damaged[draws < self.share] = 255
        damaged[draws < self.share / 2] = 0
        return damaged


class GaussianNoise(Degrader):
    """Add independent Gaussian noise to each channel of each pixel."""

    sigma: float = param(10.0, "The deviation, in levels of 255.", minimum=0, maximum=255)

    def apply(self, pixels: Array, random: np.random.Generator) -> Array:
        return _as_pixels(pixels + self.sigma * random.standard_normal(pixels.shape, np.float32))


class Blur(Degrader):
    """Smooth with a Gaussian."""

    sigma: float = param(1.0, "The deviation, in pixels.", minimum=0, maximum=50)

    libraries = ("cv2",)

    def apply(self, pixels: Array, random: np.random.Generator) -> Array:
        import cv2

        return np.asarray(cv2.GaussianBlur(pixels, (0, 0), self.sigma)) if self.sigma else pixels


class Jpeg(Degrader):
    """Save as JPEG, with the colour at half the resolution, and read that again."""

    quality: int = param(25, "The quality on libjpeg's scale.", minimum=1, maximum=100)

    def apply(self, pixels: Array, random: np.random.Generator) -> Array:
        Pillow.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=self.quality)
        return np.asarray(Pillow.open(file))


class Brightness(Degrader):
    """Multiply every level. What would pass white is clipped."""

    factor: float = param(0.5, "Under 1 darkens, and over 1 brightens.", minimum=0, maximum=255)

    def apply(self, pixels: Array, random: np.random.Generator) -> Array:
        return _as_pixels(pixels * np.float32(self.factor))


def _as_pixels(levels: Array) -> Array:
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)
