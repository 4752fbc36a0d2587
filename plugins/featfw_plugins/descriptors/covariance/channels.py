"""The values that Li, Tan, Wu and Yu measure at each pixel, called channels.

- `x` and `y` are the pixel's position.
- `color1` and `color2` are ratios of the opponent colours O1 = (R − G) / √2,
  O2 = (R + G − 2B) / √6 and O3 = (R + G + B) / √3. The paper prints O1 / O2 and O2 / O3.
- `dx` and `dy` are the absolute differences between the grey pixels on either side.
- Twelve channels are the responses of Gabor filters, at three wavelengths and four directions.
- `lbp` is the pixel's local binary pattern, taken as a number.

The channels are never stored whole. They are made one row at a time, which stays in the
processor's cache while it is summed.

These points depart from the paper. Each channel is scaled to about 0…1, without which the
paper's ridge of 1e-6 would mean nothing. The first ratio is O1 / O3 unless it is asked for as
printed, because O2 is zero on every grey pixel. A Gabor response is the magnitude of a complex
filter, because the printed real one swings with phase. And `intensity`, the grey level, is added.
"""

import math
from typing import NamedTuple

import numpy as np

from featfw import Array, Image, kernel
from featfw_plugins.descriptors.texture import gabor
from featfw_plugins.descriptors.texture.lbp import lbp_codes

WAVELENGTHS = (4, 8, 16)
DIRECTIONS = 4
CHANNELS = (
    *("x", "y", "color1", "color2", "dx", "dy"),
    *(f"gabor{wavelength}_{45 * turn}" for wavelength in WAVELENGTHS for turn in range(DIRECTIONS)),
    *("lbp", "intensity"),
)

_X, _Y, _COLOR1, _COLOR2, _DX, _DY, _FIRST_GABOR, _LBP, _INTENSITY = map(
    CHANNELS.index, ("x", "y", "color1", "color2", "dx", "dy", "gabor4_0", "lbp", "intensity")
)
_FINE_STEP, _MEDIUM_STEP, _COARSE_STEP = (wavelength // 2 for wavelength in WAVELENGTHS)
_GABOR_GAIN = 4 / 255  # Stripes from black to white answer with 255 / 4, which this makes 1.
_SOFTENING = 4  # This many grey levels keep a ratio finite where its divisor would be zero.


class Sources(NamedTuple):
    """The images that the channels are made from. `fine` to `coarse` are Gabor responses."""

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
    red, green, blue = planes[0, y], planes[1, y], planes[2, y]
    first, second = row[_COLOR1], row[_COLOR2]
    for x in range(side):
        r, g, b = f(red[x]), f(green[x]), f(blue[x])
        o1, o2 = (r - g) * f(1 / math.sqrt(2)), (r + g - b - b) * f(1 / math.sqrt(6))
        o3 = (r + g + b) * f(1 / math.sqrt(3)) + f(_SOFTENING)
        # O1 / O2 is softened to O1 · O2 / (O2² + softening²), and −4…4 is scaled to −1…1.
        printed = min(max(f(0.25) * o1 * o2 / (o2 * o2 + f(_SOFTENING**2)), f(-1)), f(1))
        first[x] = f(0.5) + f(0.5) * (printed if sources.as_printed else o1 / o3)
        second[x] = f(0.5) + f(0.5) * o2 / o3
    for x in range(side):
        row[_X, x] = f(np.int32(x)) * f(1 / (side - 1))
        row[_Y, x] = y / (side - 1)
    level, above, below = grey[y], grey[max(y - 1, 0)], grey[min(y + 1, side - 1)]
    for x in range(side - 2):
        row[_DX, x + 1] = abs(f(level[x + 2]) - f(level[x])) * f(1 / 255)
    row[_DX, 0] = abs(f(level[1]) - f(level[0])) * f(1 / 255)
    row[_DX, side - 1] = abs(f(level[side - 1]) - f(level[side - 2])) * f(1 / 255)
    for x in range(side):
        row[_DY, x] = abs(f(below[x]) - f(above[x])) * f(1 / 255)
    patterns = sources.codes[y]
    for x in range(side):
        row[_LBP, x] = f(patterns[x]) * f(1 / 255)
        row[_INTENSITY, x] = f(level[x]) * f(1 / 255)
    _repeat_samples(sources.fine, _FINE_STEP, y, row[_FIRST_GABOR:])
    _repeat_samples(sources.medium, _MEDIUM_STEP, y, row[_FIRST_GABOR + DIRECTIONS :])
    _repeat_samples(sources.coarse, _COARSE_STEP, y, row[_FIRST_GABOR + 2 * DIRECTIONS :])


@kernel(fastmath=True, inline=True)
def _repeat_samples(responses: Array, step: int, y: int, channels: Array) -> None:
    """Repeat each Gabor sample over the step × step pixels that it stands for.

    Between rows of samples this writes nothing, as `channels` still holds the right values.
    """
    for direction in range(DIRECTIONS if y % step == 0 else 0):
        samples, out = responses[direction, y // step], channels[direction]
        for i in range(len(samples)):
            for k in range(step):
                out[i * step + k] = samples[i] * np.float32(_GABOR_GAIN)
