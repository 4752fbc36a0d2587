"""MPEG-7 homogeneous texture: energy and its deviation in 5 × 6 frequency channels."""

import math
from typing import Literal

import numpy as np

from featfw import Array, Descriptor, Image, kernel, param
from featfw_plugins.descriptors.mpeg7.padded_dft import IMAGINARY, PADDED, SIDE, cell_of, padded_dft
from featfw_plugins.descriptors.mpeg7.standard import STANDARD, at_least, table

ANGLES, RADII = 180, 64
SCALES, DIRECTIONS = 5, 6

_OVERSAMPLING = PADDED // SIDE
_LOWS, _HIGHS = (
    np.concatenate([ends, *(table("htd", f"{v}_{end}").ravel() for v in ("energy", "deviation"))])
    for end, ends in (("min", [0, 1.309462]), ("max", [255, 109.476530]))
)


class HomogeneousTexture(Descriptor):
    """Sample the power spectrum on a polar grid, and weigh it with a bank of Gabor channels.

    The reference library sees only the top-left 128×128 pixels (`fit=crop`). The default shrinks
    the whole picture to that size, which classifies better.
    """

    fit: Literal["resize", "crop"] = param("resize", "How to get 128×128 pixels")

    source = STANDARD
    value_range = (0, 255)

    def names(self) -> list[str]:
        channels = [f"s{scale}_o{turn}" for scale, turn in np.ndindex(SCALES, DIRECTIONS)]
        return ["mean", "std", *(f"{v}_{c}" for v in ("energy", "deviation") for c in channels)]

    def describe(self, image: Image) -> Array:
        if self.fit == "crop":
            grey = at_least(Image(image.pixels[:SIDE, :SIDE]), SIDE).grey
        else:
            grey = image.resized_grey(SIDE, SIDE)
        power = _polar_power(grey, _CELLS, _OFFSETS)
        return _encode(grey, power, _RADIAL, _ANGULAR)


def _polar_grid() -> tuple[Array, Array]:
    """Return the cells left and right of each polar sample, and its offsets from them."""
    angle, radius = np.radians(np.arange(ANGLES))[:, None], _OVERSAMPLING * np.arange(RADII)
    # The spectrum has the same power at the opposite point, so every sample can have down ≥ 0.
    down, across = radius * abs(np.cos(angle)), radius * np.copysign(np.sin(angle), np.cos(angle))
    top, left = np.floor(down).astype(int), np.floor(across).astype(int)
    cells = np.stack([cell_of(top, left), cell_of(top, left + 1)], axis=-1)
    return cells, np.stack([down - top, across - left], axis=-1).astype(np.float32)


def _channel_weights() -> tuple[Array, Array]:
    """Return the channels' weights by radius and by angle, whose product is a channel."""
    widths = 2.0 ** np.arange(SCALES)[:, None]
    radial = (np.arange(RADII) - (3 * widths - 1.5)) / widths
    directions = 30 * np.arange(DIRECTIONS)[:, None] - 0.5
    angular = ((np.arange(ANGLES) - directions + 90) % 180 - 90) / 15
    weights = 2 ** (-2 * radial**2)
    weights[weights < 1e-18] = 0  # Their squares would be denormal, which is slow.
    return weights.astype(np.float32), 2 ** (-2 * angular**2)


_CELLS, _OFFSETS = _polar_grid()
_RADIAL, _ANGULAR = _channel_weights()


@kernel(fastmath=True)
def _polar_power(grey: Array, cells: Array, offsets: Array) -> Array:
    """Interpolate the complex spectrum bilinearly, and weigh its power by the radius."""
    spectrum = padded_dft(grey)
    power = np.empty((ANGLES, RADII), np.float32)
    one = np.uint32(1)
    for angle in range(ANGLES):
        for radius in range(RADII):
            down, across = offsets[angle, radius, 0], offsets[angle, radius, 1]
            total = np.float32(0)
            for part in (np.uint32(0), np.uint32(IMAGINARY)):
                left, right = cells[angle, radius, 0] + part, cells[angle, radius, 1] + part
                upper = spectrum[left] + across * (spectrum[right] - spectrum[left])
                lower = spectrum[left + one] + across * (
                    spectrum[right + one] - spectrum[left + one]
                )
                value = upper + down * (lower - upper)
                total += value * value
            power[angle, radius] = total * np.float32(radius * radius / 16)
    return power


@kernel(fastmath=True, brief=True)
def _encode(grey: Array, power: Array, radial: Array, angular: Array) -> Array:
    total = squares = 0
    for y in range(SIDE):
        for x in range(SIDE):
            total += grey[y, x]
            squares += grey[y, x] * grey[y, x]
    measures = np.empty(len(_LOWS))
    measures[0] = total / SIDE**2
    measures[1] = math.sqrt(squares * SIDE**2 - total * total) / SIDE**2

    sums = np.empty((2, ANGLES))
    for scale in range(SCALES):
        for angle in range(ANGLES):
            first = second = np.float32(0)
            for radius in range(power.shape[1]):
                weighted = power[angle, radius] * radial[scale, radius]
                first += weighted
                second += weighted * weighted
            sums[0, angle], sums[1, angle] = first, second
        for turn in range(DIRECTIONS):
            mean = mean_square = 0.0
            for angle in range(ANGLES):
                weight = angular[turn, angle]
                mean += weight * sums[0, angle] / power.size
                mean_square += weight * weight * sums[1, angle] / power.size
            channel = 2 + scale * DIRECTIONS + turn
            measures[channel] = math.log1p(mean)
            deviation = math.sqrt(max(mean_square - mean * mean, 0))
            measures[channel + SCALES * DIRECTIONS] = math.log1p(deviation)

    values = np.empty(len(measures), np.int64)
    for i in range(len(values)):
        code = 255 * (measures[i] - _LOWS[i]) / (_HIGHS[i] - _LOWS[i])
        values[i] = min(max(int(code + 1e-9), 0), 255)
    return values
