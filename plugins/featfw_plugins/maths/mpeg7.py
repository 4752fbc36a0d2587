"""What the MPEG-7 descriptors share: the standard's tables, and hue."""

import json
from importlib.resources import files
from typing import Any

import numpy as np

from featfw import Array, Image, kernel

STANDARD = "ISO/IEC 15938-3 (MPEG-7 Visual), as used by Cvetković, Nikolić and Ilić 2014"

_TABLES = json.loads(files(__package__).joinpath("mpeg7_tables.json").read_bytes())


def table(descriptor: str, name: str) -> Array:
    """Return one of the standard's quantisation tables."""
    return np.array(_TABLES[descriptor][name])


def at_least(image: Image, side: int) -> Image:
    """Enlarge each side of an image that is shorter than `side`."""
    return image.resized(max(image.width, side), max(image.height, side))


@kernel(inline=True)
def hue_terms(red: Any, green: Any, blue: Any) -> tuple[Any, Any, Any]:
    """Return a pixel's largest channel, its spread d, and n, where the hue is n / 6d of a turn.

    All are small whole numbers in float32, which is exact and vectorises with its divisions.
    """
    largest = max(red, green, blue)
    spread = largest - min(red, green, blue)
    twice = spread + spread
    from_green = twice + blue - red if green == largest else twice + twice + red - green
    numerator = green - blue if red == largest else from_green
    return largest, spread, numerator + (twice + twice + twice) if numerator < 0 else numerator
