"""An image's channels in a colour space, and its pixels sorted into equal bins of those.

Opponent colours are (R − G)/√2, (R + G − 2B)/√6 and (R + G + B)/√3 (van de Sande and others 2010).
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from featfw import Array, Image, UsageError, kernel
from featfw_plugins.descriptors.color.lab import to_lab
from featfw_plugins.descriptors.mpeg7.hue import hue_terms

type SpaceName = Literal["rgb", "hsv", "lab", "opponent"]

_ROOT_2, _ROOT_3, _ROOT_6 = math.sqrt(2), math.sqrt(3), math.sqrt(6)
# A value that is exactly on the edge of a bin must not be rounded into the bin below. Apart from
# Lab's, the values that are not on an edge are over a two-thousandth of a bin from it.
_SLACK = 1e-4


class Space(NamedTuple):
    """The names of three channels, and the range that each one's bins divide."""

    channels: tuple[str, str, str]
    lows: tuple[float, float, float]
    highs: tuple[float, float, float]


SPACES: dict[SpaceName, Space] = {
    "rgb": Space(("r", "g", "b"), (0, 0, 0), (256, 256, 256)),
    "hsv": Space(("h", "s", "v"), (0, 0, 0), (1, 1, 1)),
    # Greys are in the middle of an odd number of bins of a* and b*.
    "lab": Space(("l", "a", "b"), (0, -110, -110), (100, 110, 110)),
    "opponent": Space(
        ("o1", "o2", "o3"),
        (-255 / _ROOT_2, -510 / _ROOT_6, 0),
        (255 / _ROOT_2, 510 / _ROOT_6, 765 / _ROOT_3),
    ),
}


def channels(image: Image, space: SpaceName) -> Array:
    """Return 3×H×W values: bytes for RGB, and otherwise float32."""
    if space == "rgb":
        return image.planes
    if space == "hsv":
        flat = _hsv(image.view(hue_terms))
    else:
        flat = (to_lab if space == "lab" else _opponent)(image.planes.reshape(3, -1))
    return flat.reshape(image.planes.shape)


def three_bins(descriptor: str, bins: tuple[int, ...], most: int) -> tuple[int, ...]:
    """Return the bins of each channel, from one number or three."""
    if len(bins) not in (1, 3):
        raise UsageError(f"{descriptor}: bins is one number or three, as in bins=8/4/4.")
    if (colors := math.prod(each := bins * (3 // len(bins)))) > most:
        raise UsageError(
            f"{descriptor}: those bins make {colors:,} colours; the limit is {most:,}."
        )
    return each


def color_names(space: SpaceName, bins: tuple[int, ...]) -> list[str]:
    """Return `r0_g0_b0` and so on, in the order that the colours are numbered."""
    first, second, third = SPACES[space].channels
    return [f"{first}{i}_{second}{j}_{third}{k}" for i, j, k in np.ndindex(bins)]


def color_numbers(image: Image, space: SpaceName, bins: tuple[int, ...]) -> Array:
    """Return H×W uint16: the number of each pixel's bin."""
    _, lows, highs = SPACES[space]
    ranges = zip(lows, highs, bins, strict=True)
    table = np.array(
        [(n / (high - low), n * low / (high - low), n) for low, high, n in ranges], "f4"
    )
    flat = _number(image.view(channels, space).reshape(3, -1), table)
    return flat.reshape(image.height, image.width)


@kernel(fastmath=True, brief=True)
def _number(values: Array, table: Array) -> Array:
    """Each row of `table` has a channel's factor, its offset and its number of bins."""
    numbers = np.empty(values.shape[1], np.uint16)
    first, second, third = values[0], values[1], values[2]
    a, b, c = [(table[n, 0], table[n, 1], table[n, 2]) for n in range(3)]
    for i in range(len(numbers)):
        number = (_bin(first[i], *a) * b[2] + _bin(second[i], *b)) * c[2] + _bin(third[i], *c)
        numbers[i] = np.int32(number)
    return numbers


@kernel(fastmath=True, inline=True)
def _bin(value: float, factor: float, offset: float, bins: float) -> float:
    f = np.float32
    return np.floor(min(max(f(value) * factor - offset + f(_SLACK), f(0)), bins - f(1)))  # type: ignore[no-any-return]


@kernel(fastmath=True)
def _hsv(terms: Array) -> Array:
    f, hsv = np.float32, np.empty(terms.shape, np.float32)
    largest, spreads, numerators = terms[0], terms[1], terms[2]
    hue, saturation, value = hsv[0], hsv[1], hsv[2]
    for i in range(len(hue)):
        hue[i] = f(numerators[i]) / max(f(6) * f(spreads[i]), f(1))
        saturation[i] = f(spreads[i]) / max(f(largest[i]), f(1))
        value[i] = f(largest[i]) * f(1 / 255)
    return hsv


@kernel(fastmath=True)
def _opponent(planes: Array) -> Array:
    f, opponent = np.float32, np.empty(planes.shape, np.float32)
    red, green, blue = planes[0], planes[1], planes[2]
    first, second, third = opponent[0], opponent[1], opponent[2]
    for i in range(len(red)):
        r, g, b = f(red[i]), f(green[i]), f(blue[i])
        first[i] = (r - g) * f(1 / _ROOT_2)
        second[i] = (r + g - f(2) * b) * f(1 / _ROOT_6)
        third[i] = (r + g + b) * f(1 / _ROOT_3)
    return opponent
