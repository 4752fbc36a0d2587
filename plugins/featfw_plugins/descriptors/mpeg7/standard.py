"""What the MPEG-7 descriptors share: the standard's tables, and hue."""

import json
from importlib.resources import files
from typing import Any

import numpy as np

from featfw import Array, Image, kernel

STANDARD = "ISO/IEC 15938-3 (MPEG-7 Visual), as used by Cvetković, Nikolić and Ilić 2014"

_TABLES = json.loads(files(__package__).joinpath("tables.json").read_bytes())


def table(descriptor: str, name: str) -> Array:
    """Return one of the standard's quantisation tables."""
    return np.array(_TABLES[descriptor][name])


def at_least(image: Image, side: int) -> Image:
    """Enlarge each side of an image that is shorter than `side`."""
    return image.resized(max(image.width, side), max(image.height, side))


def hue_terms(image: Image) -> Array:
    """Return 3×N int16: each pixel's largest channel, its spread d, and n. Hue is n / 6d turns."""
    return _hue_terms(image.planes.reshape(3, -1))


@kernel(brief=True)
def _hue_terms(planes: Array) -> Array:
    """The casts keep every step in 16 bits, where twice as many pixels fit in a register."""
    short: Any = np.int16
    terms = np.empty(planes.shape, np.int16)
    red, green, blue = planes[0], planes[1], planes[2]
    largest, spreads, numerators = terms[0], terms[1], terms[2]
    for i in range(len(red)):
        r, g, b = short(red[i]), short(green[i]), short(blue[i])
        top = max(r, g, b)
        d = short(top - min(r, g, b))
        n = short(g - b) if r == top else short(2 * d + b - r) if g == top else short(4 * d + r - g)
        largest[i], spreads[i], numerators[i] = top, d, short(n + 6 * d) if n < 0 else n
    return terms
