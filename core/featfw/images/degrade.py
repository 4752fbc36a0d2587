"""The robustness experiment's damage: salt-and-pepper noise, then smoothing."""

from dataclasses import dataclass
from importlib import import_module

import numpy as np

from featfw.support.arrays import Array
from featfw.support.errors import UsageError

MAX_BLUR = 50


@dataclass(frozen=True)
class Degradation:
    """Damage done to test images, at the working size.

    Attributes:
        noise: The share of pixels turned black or white.
        blur: The standard deviation, in pixels, of the Gaussian applied afterwards.
    """

    noise: float = 0.0
    blur: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.noise <= 1:
            raise UsageError(f"noise is a share from 0 to 1, such as 0.05; not {self.noise:g}.")
        if not 0 <= self.blur <= MAX_BLUR:
            raise UsageError(f"blur is a width from 0 to {MAX_BLUR} pixels; not {self.blur:g}.")

    def __bool__(self) -> bool:
        return bool(self.noise or self.blur)

    def import_library(self) -> str:
        """Import the library that `apply` needs, if any, and return its version."""
        return str(import_module("cv2").__version__) if self.blur else ""

    def apply(self, pixels: Array, random: np.random.Generator) -> Array:
        """Return a damaged copy of H×W×3 uint8 pixels."""
        draws = random.random(pixels.shape[:2], dtype=np.float32)
        damaged = pixels.copy()
        damaged[draws < self.noise] = 255
        damaged[draws < self.noise / 2] = 0
        if not self.blur:
            return damaged
        import cv2

        return np.asarray(cv2.GaussianBlur(damaged, (0, 0), self.blur))
