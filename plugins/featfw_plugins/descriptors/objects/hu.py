"""Hu's moments: seven polynomials of a shape's normalised central moments that no turn changes.

With c(p, q) the mean of z^p · conj(z)^q about the centroid, scaled for the shape's area, they are
c11, |c20|², |c30|², |c21|², Re(c30 · conj(c21)³), Re(c20 · conj(c21)²) and Im(c30 · conj(c21)³).
"""

from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Image, Regions, kernel
from featfw.distances import Manhattan
from featfw_plugins.descriptors.objects import laws
from featfw_plugins.descriptors.objects.base import RunsDescriptor, draw_silhouette
from featfw_plugins.descriptors.objects.moments import central_moments

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each value is a polynomial of this degree in the moments.
_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])


class HuDistance(Manhattan):
    """L1 between the roots of the values, which all have a moment's units. It ignores mirroring."""

    def stored(self, values: Array) -> Array:
        return _roots(values)


class HuMoments(RunsDescriptor):
    """Give Hu's seven moments of a region's mask, as OpenCV does. Mirroring negates the last."""

    source = "Hu 1962"
    search_distance = HuDistance(standardised=True)
    invariants = (
        laws.SHIFTS,
        laws.QUARTER_TURNS.within(1e-9),
        laws.TURNS.within(1e-3),
        laws.SCALING.within(1e-4),
    )

    def names(self) -> list[str]:
        return [f"hu{number}" for number in range(1, 8)]

    def measure(self, regions: Regions) -> Array:
        m = _moments(regions.runs, regions.starts).transpose(1, 2, 0)
        area = m[0, 0]
        c11 = (m[2, 0] + m[0, 2]) / area**2
        c20 = (m[2, 0] - m[0, 2] + 2j * m[1, 1]) / area**2
        c30 = (m[3, 0] - 3 * m[1, 2] + 1j * (3 * m[2, 1] - m[0, 3])) / area**2.5
        c12 = (m[3, 0] + m[1, 2] - 1j * (m[2, 1] + m[0, 3])) / area**2.5
        skew = c30 * c12**3
        squares = abs(np.array([c20, c30, c12])) ** 2
        return np.column_stack([c11, *squares, skew.real, (c20 * c12**2).real, skew.imag])

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        beside, axes = figure.subplots(1, 2)
        draw_silhouette(beside, image)
        axes.barh(self.names()[::-1], _roots(values)[::-1], color="#1d5fa8")
        axes.set_title("The root of each moment")


def _roots(values: Array) -> Array:
    roots = np.copysign(abs(values) ** (1 / _DEGREES), values).astype(np.float32)
    roots[..., -1] = abs(roots[..., -1])
    return np.asarray(roots)


@kernel()
def _moments(runs: Array, starts: Array) -> Array:
    moments = np.empty((len(starts) - 1, 4, 4))
    for index in range(len(moments)):
        central_moments(runs[starts[index] : starts[index + 1]], moments[index])
    return moments
