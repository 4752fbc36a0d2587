"""Hierarchical string cuts: how an outline bulges from its chords, at several scales.

1. Take 256 evenly spaced points of the outer outline.
2. From each point, a string runs to the one 128, 64… 2 steps on, and cuts off an arc. Each arc
   gives four signals: the larger and the smaller of its mean distances from the string on the two
   sides, its signed mean distance, and the string's length over its own.
3. Divide each signal by its largest magnitude. Give its first Fourier magnitudes, which do not
   depend on where the outline starts, and its standard deviation.
"""

from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Image, Invariant, kernel, param
from featfw.distances import Manhattan
from featfw_plugins.descriptors.objects import laws
from featfw_plugins.descriptors.objects.base import ShapeDescriptor, draw_silhouette
from featfw_plugins.descriptors.objects.outline import outline, outline_without_gaps

if TYPE_CHECKING:
    from matplotlib.figure import Figure

POINTS = 256
STRINGS = (128, 64, 32, 16, 8, 4, 2)
SIGNALS = ("larger_side", "smaller_side", "signed", "straightness")

# A signal that stays under this share of the outline's length is only rounding.
_NOTHING = 1e-9
# So is a distance from the string that, times its length, is under this.
_ON_THE_STRING = 1e-13
# The shortest strings see the steps of the pixels, so any change moves a value so far on average.
_PIXEL_STEPS = 0.04


class StringCuts(ShapeDescriptor):
    """Give Fourier magnitudes of how the outer outline bulges from strings of seven lengths."""

    harmonics: int = param(7, "Keep this many magnitudes of each signal.", minimum=1, maximum=64)
    closing: float = param(
        0.0,
        "First close gaps, with a disc whose radius is this share of √area.",
        minimum=0,
        maximum=0.5,
    )

    source = "Wang and Gao 2014"
    value_range = (0, 1 + 1e-6)
    search_distance = Manhattan()

    @property
    def invariants(self) -> tuple[Invariant, ...]:
        changes = laws.FLIPS, laws.TURNS, laws.SCALING
        return laws.SHIFTS.within(1e-3), *(
            law.within(distance=_PIXEL_STEPS * self.length) for law in changes
        )

    def names(self) -> list[str]:
        parts = [*(f"f{n}" for n in range(self.harmonics)), "std"]
        return [
            f"s{steps}_{signal}_{part}" for steps in STRINGS for signal in SIGNALS for part in parts
        ]

    def describe(self, image: Image) -> Array:
        signals = _signals(_evenly_spaced(self._outline(image))).reshape(-1, POINTS)
        signals /= np.maximum(abs(signals).max(axis=1, keepdims=True), _NOTHING)
        magnitudes = abs(np.fft.rfft(signals)[:, : self.harmonics]) / POINTS
        return np.column_stack([magnitudes, signals.std(axis=1)]).ravel()

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        beside, axes = figure.subplots(1, 2)
        draw_silhouette(beside, image)
        corners = self._outline(image)
        points = corners[0] + _evenly_spaced(corners) * abs(np.diff(corners)).sum()
        for steps in STRINGS[2:4]:
            ends = np.append(points[::steps], points[0])
            beside.plot(ends.real, ends.imag, linewidth=0.8)
        axes.imshow(values.reshape(len(STRINGS), -1), "Blues", aspect="auto")
        axes.set(xticks=[], title="Values, by string")
        axes.set_yticks(range(len(STRINGS)), list(map(str, STRINGS)))

    def _outline(self, image: Image) -> Array:
        return outline_without_gaps(image, self.closing) if self.closing else image.view(outline)


def _evenly_spaced(corners: Array) -> Array:
    """Return points of the outline, scaled to a length of 1 and measured from the first."""
    distances = np.concatenate([[0], abs(np.diff(corners)).cumsum()])
    places = np.arange(POINTS) * (distances[-1] / POINTS)
    return np.asarray(np.interp(places, distances, corners - corners[0]) / (distances[-1] or 1))


@kernel(fastmath=True)
def _signals(points: Array) -> Array:
    xs, ys = np.empty(2 * POINTS), np.empty(2 * POINTS)
    for i in range(2 * POINTS):
        xs[i], ys[i] = points[i % POINTS].real, points[i % POINTS].imag
    signals = np.zeros((len(STRINGS), len(SIGNALS), POINTS))
    for level, steps in enumerate(STRINGS):
        out = signals[level]
        for start in range(POINTS):
            x, y = xs[start : start + steps + 1], ys[start : start + steps + 1]
            across, down = x[steps] - x[0], y[steps] - y[0]
            chord = np.sqrt(across**2 + down**2)
            left = right = lefts = rights = 0.0
            for i in range(1, steps):
                side = (x[i] - x[0]) * down - (y[i] - y[0]) * across
                left, lefts = left + max(side, 0.0), lefts + (side > _ON_THE_STRING)
                right, rights = right + max(-side, 0.0), rights + (side < -_ON_THE_STRING)
            if chord > _NOTHING:
                one, other = left / max(lefts, 1) / chord, right / max(rights, 1) / chord
                out[0, start], out[1, start] = max(one, other), min(one, other)
                out[2, start] = (left - right) / (steps - 1) / chord
                out[3, start] = chord * POINTS / steps
    return signals
