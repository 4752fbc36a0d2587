"""Colour autocorrelogram: how likely a pixel is to have its own colour at some distance from it.

1. Sort the pixels into bins of a colour space.
2. The pixels at distance d from one form a square ring of 8d. Count those of its own colour.
3. For each colour, divide the counts by 8d times its number of pixels. As in the paper, the part of
   a ring that is outside the image counts as another colour.

Two pixels are in each other's rings, so step 2 compares each with only half of its ring, and counts
double. It does so for a whole image of bytes at once, for one place in the ring after another.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Descriptor, Image, invariants, kernel, param
from featfw_plugins.descriptors.color.spaces import (
    SpaceName,
    color_names,
    color_numbers,
    three_bins,
)
from featfw_plugins.descriptors.drawing import color_bars, mean_colors
from featfw_plugins.descriptors.histogram_distances import RelativeManhattan

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_COLORS = 255  # One value of a byte is left for the margin around the image.
_CHUNK = 4096  # So many pixels are compared at a time, to stay in the processor's cache.


class Correlogram(Descriptor):
    """Give, for each distance and colour, the chance that the pixels that far apart share it."""

    space: SpaceName = param("hsv", "The colour space.")
    bins: tuple[int, ...] = param(
        (8, 3, 3), "The bins of every channel, or of each.", minimum=1, maximum=_MOST_COLORS
    )
    distances: tuple[int, ...] = param((1, 3, 5, 7), "In pixels.", minimum=1, maximum=63)

    source = "Huang, Kumar, Mitra, Zhu and Zabih 1997"
    value_range = (0, 1)
    invariants = (invariants.FLIPS, invariants.QUARTER_TURNS)
    search_distance = RelativeManhattan()

    def __post_init__(self) -> None:
        super().__post_init__()
        self._bins = three_bins("correlogram", self.bins, _MOST_COLORS)
        self.distances = tuple(dict.fromkeys(self.distances))

    def names(self) -> list[str]:
        return [
            f"d{d}_{color}" for d in self.distances for color in color_names(self.space, self._bins)
        ]

    def describe(self, image: Image) -> Array:
        numbers = image.view(color_numbers, self.space, self._bins)
        distances = np.array(self.distances)
        return _chances(numbers, distances, max(self.distances), math.prod(self._bins)).ravel()

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        chances = values.reshape(len(self.distances), -1)[-1]
        colors = mean_colors(image, image.view(color_numbers, self.space, self._bins), len(chances))
        color_bars(figure, chances, colors, f"The same colour {self.distances[-1]} pixels away")


@kernel()
def _chances(numbers: Array, distances: Array, margin: int, colors: int) -> Array:
    height, width = numbers.shape
    stride = width + margin  # One margin serves as the right of a row and the left of the next.
    padded = np.full((height + margin + 1) * stride, _MOST_COLORS, np.uint8)
    for y in range(height):
        row, out = numbers[y], padded[y * stride :]
        for x in range(width):
            out[x] = row[x]
    # A row for each colour. Its last column counts the pixels.
    counts = np.zeros((256, len(distances) + 1), np.int64)
    matches = np.empty((len(distances), _CHUNK), np.uint8)
    for start in range(0, height * stride, _CHUNK):
        own = padded[start : min(start + _CHUNK, height * stride)]
        for index, d in enumerate(distances):
            _count_ring(own, padded[start:], stride, d, matches[index])
        for i in range(len(own)):
            sums = counts[own[i]]
            sums[len(distances)] += 1
            for index in range(len(distances)):
                sums[index] += matches[index, i]
    chances = np.empty((len(distances), colors))
    for index, d in enumerate(distances):
        for color in range(colors):
            chances[index, color] = 2 * counts[color, index] / (8 * d * max(counts[color, -1], 1))
    return chances


@kernel(inline=True)
def _count_ring(own: Array, onwards: Array, stride: int, d: int, matches: Array) -> None:
    """Count each pixel's matches in the half of its ring that comes after it, four at a time."""
    for i in range(len(own)):
        matches[i] = 0
    for k in range(d):
        right, left = onwards[k * stride + d :], onwards[(k + 1) * stride - d :]
        below_right, below_left = onwards[d * stride + k + 1 :], onwards[d * stride - k :]
        for i in range(len(own)):
            color = own[i]
            sides = np.uint8(color == right[i]) + np.uint8(color == left[i])
            below = np.uint8(color == below_right[i]) + np.uint8(color == below_left[i])
            matches[i] += sides + below
