"""Elliptic Fourier coefficients: an outline as a sum of ellipses.

1. Follow the outline at an even speed. Harmonic n is then
   x = a cos nt + b sin nt, y = c cos nt + d sin nt.
2. Start at an end of the first ellipse's major axis, turn that axis onto x, and scale it to 1.
3. Two signs are still open: the other end of that axis negates the even harmonics, and mirroring
   negates b and c. Each is chosen so that the largest of those coefficients is positive.
"""

from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Image, param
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
        *(law.within(0.03) for law in (laws.TURNS, laws.SCALING)),
    )

    def names(self) -> list[str]:
        return [f"{letter}{n}" for n in range(1, self.order + 1) for letter in "abcd"]

    def describe(self, image: Image) -> Array:
        steps = np.diff(image.view(outline))
        if not steps.any():
            return np.zeros(self.length)
        cosines, sines = _normalised(*_harmonics(steps, self.order))
        values = np.column_stack([cosines.real, sines.real, cosines.imag, sines.imag])
        for open_to_choice in (values[1::2], values[:, 1:3]):
            if open_to_choice.size:
                open_to_choice *= np.copysign(1, open_to_choice.flat[abs(open_to_choice).argmax()])
        return values.ravel()

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        beside, axes = figure.subplots(1, 2)
        draw_silhouette(beside, image)
        a, b, c, d = values.reshape(-1, 4).T
        angles = np.outer(np.linspace(0, 2 * np.pi, 400), np.arange(1, self.order + 1))
        cos, sin = np.cos(angles), np.sin(angles)
        axes.plot(cos @ a + sin @ b, cos @ c + sin @ d, color="#1d5fa8")
        axes.set(title=f"From {self.order} harmonics", aspect="equal")
        axes.set_axis_off()


def _harmonics(steps: Array, order: int) -> tuple[Array, Array]:
    """Return a + ic and b + id of each harmonic, but for a common factor."""
    lengths, numbers = abs(steps), np.arange(1, order + 1)
    times = np.concatenate([[0], lengths.cumsum()])
    first = np.exp(2j * np.pi / times[-1] * times)
    changes = np.diff(np.broadcast_to(first, (order, len(first))).cumprod(axis=0))
    directions = steps / lengths
    return changes.real @ directions / numbers**2, changes.imag @ directions / numbers**2


def _normalised(cosines: Array, sines: Array) -> tuple[Array, Array]:
    """Do step 2, going anticlockwise."""
    cosine, sine = cosines[0], sines[0]
    start = np.arctan2(2 * (cosine * sine.conjugate()).real, abs(cosine) ** 2 - abs(sine) ** 2) / 2
    angles = start * np.arange(1, len(cosines) + 1)
    cos, sin = np.cos(angles), np.sin(angles)
    cosines, sines = cos * cosines + sin * sines, cos * sines - sin * cosines
    axis = cosines[0] if abs(cosines[0]) > 1e-9 else 1
    return cosines / axis, sines / axis * np.copysign(1, (sines[0] / axis).imag)
