"""The degradations that move pixels."""

from dataclasses import replace
from typing import Literal

import numpy as np
from PIL import Image as Pillow

from featfw import Array, Degrader, Image, param


class Rotate(Degrader):
    """Turn anticlockwise about the centre.

    A photo keeps its size, and its corners mirror what is beside them. With `corners=flat` the
    picture grows so that nothing is lost, which suits an object on a plain ground.
    """

    degrees: float = param(15.0, "The angle.", minimum=-360, maximum=360)
    corners: Literal["mirror", "flat"] = param("mirror", "What fills the corners.")

    moves_pixels = True
    libraries = ("cv2",)

    def apply(self, pixels: Array, random: np.random.Generator) -> Array:
        import cv2

        if not self.degrees % 90:
            return np.rot90(pixels, int(self.degrees // 90))
        if self.corners == "flat":
            border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
            ground = tuple(np.median(border, axis=0).astype(int).tolist())
            picture, smooth = Pillow.fromarray(pixels), Pillow.Resampling.BILINEAR
            return np.asarray(picture.rotate(self.degrees, smooth, expand=True, fillcolor=ground))
        height, width, _ = pixels.shape
        turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), self.degrees, 1)
        return np.asarray(
            cv2.warpAffine(pixels, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
        )

    def for_regions(self) -> Degrader:
        return replace(self, corners="flat")


class Scale(Degrader):
    """Resize the picture. A descriptor that has a size of its own sees only the loss of detail."""

    factor: float = param(0.5, "What each side is multiplied by.", minimum=0.01, maximum=4)

    moves_pixels = True

    def apply(self, pixels: Array, random: np.random.Generator) -> Array:
        height, width = (max(1, round(self.factor * side)) for side in pixels.shape[:2])
        return Image(pixels).resized(width, height).pixels


class Crop(Degrader):
    """Keep a part of the picture, in a random place."""

    share: float = param(0.7, "The share of each side that is kept.", minimum=0.01, maximum=1)

    moves_pixels = True

    def apply(self, pixels: Array, random: np.random.Generator) -> Array:
        height, width = (max(1, round(self.share * side)) for side in pixels.shape[:2])
        top, left = random.integers(np.subtract(pixels.shape[:2], (height, width)), endpoint=True)
        return pixels[top : top + height, left : left + width]
