"""Elliptic Fourier coefficients: an outline as a sum of ellipses.

1. Follow the outline at an even speed. Harmonic n is then
   x = a cos nt + b sin nt, y = c cos nt + d sin nt.
2. Start at an end of the first ellipse's major axis, turn that axis onto x, and scale it to 1.
3. Two signs are still open: the other end of that axis negates the even harmonics, and mirroring
   negates b and c. Each is chosen by the sign of a sum of cubes of those coefficients. Where
   that is near zero a small change can flip it, so the distance ignores signs.
"""

import cmath
import math
from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Image, kernel, param
from featfw.distances import Manhattan
from featfw_plugins.descriptors.objects import laws
from featfw_plugins.descriptors.objects.base import ShapeDescriptor, draw_silhouette
from featfw_plugins.descriptors.objects.outline import outline

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class SizesDistance(Manhattan):
    """L1 between the roots of the sizes. The signs can flip on a nearly symmetric shape."""

    def stored(self, values: Array) -> Array:
        return np.sqrt(abs(values))


class EllipticFourier(ShapeDescriptor):
    """Give a, b, c and d of each harmonic of the outer outline, as pyefd does but for their signs.

    A single pixel has no outline, and gives zeros.
    """

    order: int = param(10, "The number of harmonics.", minimum=1, maximum=100)

    source = "Kuhl and Giardina 1982"
    search_distance = SizesDistance()
    invariants = (
        *(law.within(1e-9) for law in (laws.SHIFTS, laws.QUARTER_TURNS, laws.FLIPS)),
        *(law.within(0.05) for law in (laws.TURNS, laws.SCALING)),
    )

    def names(self) -> list[str]:
        return [f"{letter}{n}" for n in range(1, self.order + 1) for letter in "abcd"]

    def describe(self, image: Image) -> Array:
        return _coefficients(image.view(outline), self.order).ravel()

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        beside, axes = figure.subplots(1, 2)
        draw_silhouette(beside, image)
        a, b, c, d = values.reshape(-1, 4).T
        angles = np.outer(np.linspace(0, 2 * np.pi, 400), np.arange(1, self.order + 1))
        cos, sin = np.cos(angles), np.sin(angles)
        axes.plot(cos @ a + sin @ b, cos @ c + sin @ d, color="#1d5fa8")
        axes.set(title=f"From {self.order} harmonics", aspect="equal")
        axes.set_axis_off()


@kernel()
def _coefficients(corners: Array, order: int) -> Array:
    values, length = np.zeros((order, 4)), 0.0
    for i in range(len(corners) - 1):
        length += abs(corners[i + 1] - corners[i])
    if length:
        cosines, sines = _harmonics(corners, length, order)
        _normalise(cosines, sines, values)
        values[1::2] *= _prevailing_sign(values[1::2, 0], values[1::2, 3])
        values[:, 1:3] *= _prevailing_sign(values[:, 1], values[:, 2])
    return values


@kernel(stage=True)
def _harmonics(corners: Array, length: float, order: int) -> tuple[Array, Array]:
    """Return a + ic and b + id of each harmonic, but for a common factor."""
    cosines, sines = np.zeros(order, np.complex128), np.zeros(order, np.complex128)
    time, start = 0.0, 1 + 0j
    for i in range(len(corners) - 1):
        step = corners[i + 1] - corners[i]
        time += abs(step)
        direction, end = step / abs(step), cmath.exp(2j * math.pi * time / length)
        before = after = 1 + 0j
        for n in range(order):
            before, after = before * start, after * end
            cosines[n] += direction * ((after - before).real / (n + 1) ** 2)
            sines[n] += direction * ((after - before).imag / (n + 1) ** 2)
        start = end
    return cosines, sines


@kernel(stage=True)
def _normalise(cosines: Array, sines: Array, values: Array) -> None:
    """Do step 2, going anticlockwise."""
    cosine, sine = cosines[0], sines[0]
    start = math.atan2(2 * (cosine * sine.conjugate()).real, abs(cosine) ** 2 - abs(sine) ** 2) / 2
    axis = math.cos(start) * cosine + math.sin(start) * sine
    axis = axis if abs(axis) > 1e-9 else 1 + 0j
    way = math.copysign(1, (sine * cosine.conjugate()).imag)
    for n in range(len(values)):
        cos, sin = math.cos((n + 1) * start), math.sin((n + 1) * start)
        one = (cos * cosines[n] + sin * sines[n]) / axis
        other = way * (cos * sines[n] - sin * cosines[n]) / axis
        values[n] = one.real, other.real, one.imag, other.imag


@kernel()
def _prevailing_sign(ones: Array, others: Array) -> float:
    """Low harmonics count most. With equal weights, the coefficients of a circle could cancel."""
    total = 0.0
    for i in range(len(ones)):
        total += ((0.4 * ones[i] + others[i]) / (i + 1)) ** 3
    return math.copysign(1, total)
