"""Hue as an exact fraction, from which `scd` and `csd` both bin their colours.

A pixel's spread d is its largest channel less its smallest. Its hue is n / 6d of a turn from red,
or 0 if d is 0. The numerator n is G − B if red is largest, else 2d + B − R if green is, and else
4d + R − G. A negative n has a whole turn, 6d, added.
"""

from typing import Any

import numpy as np

from featfw import Array, Image, kernel

CHUNK = 2048
"""Colours are binned this many at a time, so that scratch arrays stay in the processor's cache."""


def hue_terms(image: Image) -> Array:
    """Return three rows of int16: each pixel's largest channel, spread and numerator."""
    terms = np.empty((3, image.height * image.width), np.int16)
    _hue_terms(image.planes.reshape(3, -1), terms)
    return terms


@kernel(brief=True)
def _hue_terms(planes: Array, terms: Array) -> None:
    """The casts keep every step in 16 bits, where twice as many pixels fit in a register."""
    short: Any = np.int16
    red, green, blue = planes[0], planes[1], planes[2]
    largest, spreads, numerators = terms[0], terms[1], terms[2]
    for i in range(len(red)):
        r, g, b = short(red[i]), short(green[i]), short(blue[i])
        top = max(r, g, b)
        d = short(top - min(r, g, b))
        n = short(g - b) if r == top else short(2 * d + b - r) if g == top else short(4 * d + r - g)
        largest[i], spreads[i], numerators[i] = top, d, short(n + 6 * d) if n < 0 else n
