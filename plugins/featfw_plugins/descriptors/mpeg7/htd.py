"""MPEG-7 homogeneous texture: energy and its deviation in 5 × 6 frequency channels.

1. Take the Fourier transform of the 128×128 grey image, zero-padded to three times its side.
2. Interpolate it at 180 angles and at each radius r from 0 to 63 cycles an image. The power of a
   sample is |value|² · r² / 16.
3. Weigh the power by each channel's Gabor filter, which is a Gaussian in radius times a Gaussian
   in angle. The filters lie at five scales an octave apart, and six directions 30° apart.
4. A channel's energy is ln(1 + mean) of its weighted samples, and its deviation is ln(1 + their
   standard deviation).
5. Code the image's mean and standard deviation, the energies and the deviations in 8 bits each,
   evenly between the standard's limits.

Step 1 has its own transform, in `padded_dft`. Since a filter is a product, step 3 sums over the
radii once for each scale, and all six directions use those sums.
"""

import math
from typing import TYPE_CHECKING, Literal

import numpy as np

from featfw import Array, Descriptor, Image, kernel, param
from featfw_plugins.descriptors.grid import at_least
from featfw_plugins.descriptors.mpeg7.matching import TextureDistance
from featfw_plugins.descriptors.mpeg7.padded_dft import IMAGINARY, PADDED, SIDE, cell_of, padded_dft
from featfw_plugins.descriptors.mpeg7.pictures import draw_wedges
from featfw_plugins.descriptors.mpeg7.standard import STANDARD, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ANGLES, RADII = 180, 64
SCALES, DIRECTIONS = 5, 6

_OVERSAMPLING = PADDED // SIDE


def _limits(end: str, mean: float, std: float) -> Array:
    """Return the standard's "min" or "max" for each of the descriptor's values, in their order."""
    channels = (table("htd", f"{measure}_{end}").ravel() for measure in ("energy", "deviation"))
    return np.concatenate([[mean, std], *channels])


_LOWS = _limits("min", mean=0, std=1.309462)
_HIGHS = _limits("max", mean=255, std=109.476530)
_ROUNDING_SLACK = 1e-9  # This keeps a code that is exactly whole from falling to the one below.


class HomogeneousTexture(Descriptor):
    """Give the coded energy, and its deviation, at five scales and six directions of texture.

    The reference library sees only the top-left 128×128 pixels (`fit=crop`). The default shrinks
    the whole picture to that size, which classifies better.
    """

    fit: Literal["resize", "crop"] = param("resize", "Resize the image to 128×128, or crop it.")

    source = STANDARD
    value_range = (0, 255)
    search_distance = TextureDistance(_LOWS, _HIGHS)

    def names(self) -> list[str]:
        channels = [f"s{scale}_o{turn}" for scale, turn in np.ndindex(SCALES, DIRECTIONS)]
        return ["mean", "std", *(f"{v}_{c}" for v in ("energy", "deviation") for c in channels)]

    def describe(self, image: Image) -> Array:
        if self.fit == "crop":
            grey = at_least(Image(image.pixels[:SIDE, :SIDE]), SIDE).grey
        else:
            grey = image.resized_grey(SIDE, SIDE)
        power, corners = np.empty((ANGLES, RADII), np.float32), np.empty(8 * RADII, np.float32)
        _polar_power(grey, _CELLS, _OFFSETS, corners, power)
        values = np.empty(len(_LOWS))
        _encode(grey.ravel(), power, _RADIAL, _ANGULAR, np.empty((2, ANGLES)), values)
        return values

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        draw_wedges(figure, values[2 : 2 + SCALES * DIRECTIONS].reshape(SCALES, DIRECTIONS))


def _polar_grid() -> tuple[Array, Array]:
    """Return where in the spectrum each polar sample lies.

    The cells are those above it to the left and right. The offsets say how far below the first of
    them it is, and how far to the right.
    """
    angle, radius = np.radians(np.arange(ANGLES))[:, None], _OVERSAMPLING * np.arange(RADII)
    # The spectrum has the same power at the opposite point, so every sample can have down ≥ 0.
    down, across = radius * abs(np.cos(angle)), radius * np.copysign(np.sin(angle), np.cos(angle))
    top, left = np.floor(down).astype(int), np.floor(across).astype(int)
    cells = np.stack([cell_of(top, left), cell_of(top, left + 1)], axis=-1)
    return cells, np.stack([down - top, across - left], axis=1).astype(np.float32)


def _filter_weights() -> tuple[Array, Array]:
    """Return each scale's weights by radius, and each direction's by angle.

    Each Gaussian falls to a quarter at one width from its centre, where its neighbour meets it.
    """
    widths = 2.0 ** np.arange(SCALES)[:, None]
    radial = (np.arange(RADII) - (3 * widths - 1.5)) / widths
    spacing = ANGLES // DIRECTIONS
    # The reference centres each direction half a degree early.
    directions = spacing * np.arange(DIRECTIONS)[:, None] - 0.5
    angular = ((np.arange(ANGLES) - directions + 90) % 180 - 90) / (spacing / 2)
    weights = 2 ** (-2 * radial**2)
    weights[weights < 1e-18] = 0  # Their squares would be denormal, which is slow.
    return weights.astype(np.float32), 2 ** (-2 * angular**2)


_CELLS, _OFFSETS = _polar_grid()
_RADIAL, _ANGULAR = _filter_weights()


@kernel(fastmath=True)
def _polar_power(grey: Array, cells: Array, offsets: Array, corners: Array, power: Array) -> None:
    """Fill the power, ANGLES × RADII, interpolating the complex spectrum bilinearly.

    The values around each sample of one angle are first copied side by side into `corners`, so
    that the arithmetic vectorises. They go in pairs of an upper and a lower value: the real parts
    to the left, the imaginary ones, and then both to the right.
    """
    spectrum, right = padded_dft(grey), 4 * RADII
    for angle in range(ANGLES):
        for radius in range(RADII):
            for pair in range(4):
                cell = np.uint64(cells[angle, radius, pair // 2] + IMAGINARY * (pair % 2))
                upper, lower = spectrum[cell], spectrum[cell + np.uint64(1)]
                at = 2 * (pair * RADII + radius)
                corners[at], corners[at + 1] = upper, lower
        for radius in range(RADII):
            down, across = offsets[angle, 0, radius], offsets[angle, 1, radius]
            total = np.float32(0)
            for part in range(2):
                at = 2 * (part * RADII + radius)
                upper = corners[at] + across * (corners[at + right] - corners[at])
                lower = corners[at + 1] + across * (corners[at + right + 1] - corners[at + 1])
                value = upper + down * (lower - upper)
                total += value * value
            power[angle, radius] = total * np.float32(radius * radius / 16)


@kernel(fastmath=True, brief=True)
def _encode(
    grey: Array, power: Array, radial: Array, angular: Array, sums: Array, measures: Array
) -> None:
    """Fill in the `measures` by steps 3 and 4, and replace each with its code.

    `sums` takes the sums over the radii of the weighted power, and of its square.
    """
    total = squares = 0
    for i in range(len(grey)):
        total += grey[i]
        squares += grey[i] * grey[i]
    measures[0] = total / SIDE**2
    measures[1] = math.sqrt(squares * SIDE**2 - total * total) / SIDE**2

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

    for i in range(len(measures)):
        code = 255 * (measures[i] - _LOWS[i]) / (_HIGHS[i] - _LOWS[i])
        measures[i] = min(max(int(code + _ROUNDING_SLACK), 0), 255)
