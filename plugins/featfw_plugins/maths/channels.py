"""The per-pixel channels of Li, Tan, Wu and Yu, each scaled to about 0…1."""

import math

import numpy as np

from featfw import Array, Image, kernel
from featfw_plugins.maths import gabor
from featfw_plugins.maths.local_binary import lbp_codes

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


def channel_stack(image: Image, side: int, as_printed: bool) -> Array:
    """Return rows × channels × columns float32 values, at side × side pixels.

    `as_printed` makes the first colour ratio O1/O2 in place of O1/O3.
    """
    sized = image.resized(side, side)
    stack = np.empty((side, len(CHANNELS), side), np.float32)
    _fill_pointwise(sized.planes, sized.grey, sized.view(lbp_codes, side, side), as_printed, stack)
    spectrum = gabor.padded_spectrum(sized.grey[None])
    for scale, wavelength in enumerate(WAVELENGTHS):
        responses = gabor.magnitudes(spectrum, wavelength, DIRECTIONS)[0]
        _fill_enlarged(responses, _FIRST_GABOR + scale * DIRECTIONS, stack)
    return stack


@kernel(fastmath=True)
def _fill_pointwise(
    planes: Array, grey: Array, codes: Array, as_printed: bool, stack: Array
) -> None:
    f = np.float32
    side = len(stack)
    for y in range(side):
        red, green, blue = planes[0, y], planes[1, y], planes[2, y]
        first, second = stack[y, 2], stack[y, 3]
        for x in range(side):
            r, g, b = f(red[x]), f(green[x]), f(blue[x])
            o1, o2 = (r - g) * f(1 / math.sqrt(2)), (r + g - b - b) * f(1 / math.sqrt(6))
            o3 = (r + g + b) * f(1 / math.sqrt(3)) + f(_SOFTENING)
            printed = f(0.25) * o1 * o2 / (o2 * o2 + f(_SOFTENING**2))
            first[x] = f(0.5) + f(0.5) * (min(max(printed, f(-1)), f(1)) if as_printed else o1 / o3)
            second[x] = f(0.5) + f(0.5) * o2 / o3
        out = stack[y, 0]
        for x in range(side):
            out[x] = f(np.int32(x)) * f(1 / (side - 1))
        out = stack[y, 1]
        for x in range(side):
            out[x] = y / (side - 1)
        level, out = grey[y], stack[y, 4]
        for x in range(side - 2):
            out[x + 1] = abs(f(level[x + 2]) - f(level[x])) * f(1 / 255)
        out[0] = abs(f(level[1]) - f(level[0])) * f(1 / 255)
        out[side - 1] = abs(f(level[side - 1]) - f(level[side - 2])) * f(1 / 255)
        above, below, out = grey[max(y - 1, 0)], grey[min(y + 1, side - 1)], stack[y, 5]
        for x in range(side):
            out[x] = abs(f(below[x]) - f(above[x])) * f(1 / 255)
        patterns, out, brightness = codes[y], stack[y, _LBP], stack[y, _INTENSITY]
        for x in range(side):
            out[x] = f(patterns[x]) * f(1 / 255)
            brightness[x] = f(level[x]) * f(1 / 255)


@kernel()
def _fill_enlarged(responses: Array, first_channel: int, stack: Array) -> None:
    """Repeat each Gabor sample over the pixels that it stands for."""
    side = len(stack)
    step = side // responses.shape[1]
    columns = np.empty(side, np.uint32)
    for x in range(side):
        columns[x] = x // step
    line = np.empty(side, np.float32)
    for row in range(responses.shape[1]):
        for direction in range(DIRECTIONS):
            samples = responses[direction, row]
            for x in range(side):
                line[x] = samples[columns[x]]
            for y in range(row * step, (row + 1) * step):
                out = stack[y, first_channel + direction]
                for x in range(side):
                    out[x] = line[x] * np.float32(_GABOR_GAIN)
