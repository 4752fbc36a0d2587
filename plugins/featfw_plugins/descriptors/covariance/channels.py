"""The per-pixel channels of Li, Tan, Wu and Yu, each scaled to about 0…1."""

import math
from typing import NamedTuple

import numpy as np

from featfw import Array, Image, kernel
from featfw_plugins.descriptors.texture import gabor
from featfw_plugins.descriptors.texture.local_binary import lbp_codes

WAVELENGTHS = (4, 8, 16)
DIRECTIONS = 4
CHANNELS = (
    *("x", "y", "color1", "color2", "dx", "dy"),
    *(f"gabor{wavelength}_{45 * turn}" for wavelength in WAVELENGTHS for turn in range(DIRECTIONS)),
    *("lbp", "intensity"),
)

_FIRST_GABOR, _LBP, _INTENSITY = 6, 18, 19
_GABOR_GAIN = 4 / 255  # A full-contrast grating gives 1.
_SOFTENING = 4  # Grey levels added to a ratio's divisor, which is 0 on black or on grey.


class Sources(NamedTuple):
    """What the channels are made from. A row at a time, they stay in the processor's cache."""

    planes: Array
    grey: Array
    codes: Array
    fine: Array
    medium: Array
    coarse: Array
    as_printed: bool


def channel_sources(image: Image, side: int, as_printed: bool) -> Sources:
    """Prepare the image at side × side. `as_printed` makes the first ratio O1/O2, not O1/O3."""
    sized = image.resized(side, side)
    spectrum = gabor.padded_spectrum(sized.grey[None])
    fine, medium, coarse = (gabor.magnitudes(spectrum, w, DIRECTIONS)[0] for w in WAVELENGTHS)
    codes = sized.view(lbp_codes, side, side)
    return Sources(sized.planes, sized.grey, codes, fine, medium, coarse, as_printed)


@kernel(fastmath=True)
def advance_row(sources: Sources, y: int, row: Array) -> None:
    """Make `row`, channels × columns, hold row y. Call it for each y in turn, from 0."""
    f = np.float32
    planes, grey, side = sources.planes, sources.grey, row.shape[1]
    red, green, blue, first, second = planes[0, y], planes[1, y], planes[2, y], row[2], row[3]
    for x in range(side):
        r, g, b = f(red[x]), f(green[x]), f(blue[x])
        o1, o2 = (r - g) * f(1 / math.sqrt(2)), (r + g - b - b) * f(1 / math.sqrt(6))
        o3 = (r + g + b) * f(1 / math.sqrt(3)) + f(_SOFTENING)
        printed = min(max(f(0.25) * o1 * o2 / (o2 * o2 + f(_SOFTENING**2)), f(-1)), f(1))
        first[x] = f(0.5) + f(0.5) * (printed if sources.as_printed else o1 / o3)
        second[x] = f(0.5) + f(0.5) * o2 / o3
    for x in range(side):
        row[0, x] = f(np.int32(x)) * f(1 / (side - 1))
        row[1, x] = y / (side - 1)
    level, above, below = grey[y], grey[max(y - 1, 0)], grey[min(y + 1, side - 1)]
    for x in range(side - 2):
        row[4, x + 1] = abs(f(level[x + 2]) - f(level[x])) * f(1 / 255)
    row[4, 0] = abs(f(level[1]) - f(level[0])) * f(1 / 255)
    row[4, side - 1] = abs(f(level[side - 1]) - f(level[side - 2])) * f(1 / 255)
    for x in range(side):
        row[5, x] = abs(f(below[x]) - f(above[x])) * f(1 / 255)
    patterns = sources.codes[y]
    for x in range(side):
        row[_LBP, x] = f(patterns[x]) * f(1 / 255)
        row[_INTENSITY, x] = f(level[x]) * f(1 / 255)
    _repeat_samples(sources.fine, 2, y, row[_FIRST_GABOR:])
    _repeat_samples(sources.medium, 4, y, row[_FIRST_GABOR + DIRECTIONS :])
    _repeat_samples(sources.coarse, 8, y, row[_FIRST_GABOR + 2 * DIRECTIONS :])


@kernel(fastmath=True, inline=True)
def _repeat_samples(responses: Array, step: int, y: int, channels: Array) -> None:
    """Repeat each Gabor sample over the step × step pixels that it stands for."""
    for direction in range(DIRECTIONS if y % step == 0 else 0):
        samples, out = responses[direction, y // step], channels[direction]
        for i in range(len(samples)):
            for k in range(step):
                out[i * step + k] = samples[i] * np.float32(_GABOR_GAIN)
