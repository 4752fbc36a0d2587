"""The size and the form of a region, as scikit-image's `regionprops` defines and names them.

- The axes, the eccentricity and the orientation are those of the ellipse with the same second
  moments. The orientation is the angle from the vertical to the major axis, from −π/2 to π/2.
- The perimeter is that of Benkrid, Crookes and Benkrid (2000). A pixel on the border adds a length
  that depends on which of its neighbours are on the border too.
- The Euler number is the pieces less the holes, where pixels touch even at a corner. That is the
  number of runs less the number of pairs of runs that touch.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Image, Regions, kernel
from featfw_plugins.descriptors.objects import laws
from featfw_plugins.descriptors.objects.base import RunsDescriptor, draw_silhouette, silhouette
from featfw_plugins.descriptors.objects.hull import convex_area_and_diameter
from featfw_plugins.descriptors.objects.moments import central_moments

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NAMES = (
    *("area", "perimeter", "eccentricity", "solidity", "extent"),
    *("axis_major_length", "axis_minor_length", "orientation"),
    *("feret_diameter_max", "euler_number", "circularity"),
)

_COUNT = len(NAMES)
# The length that a border pixel adds, by its border neighbours along the axes and on the diagonals.
_LENGTHS = np.zeros((5, 5))
_LENGTHS[2:4, :3] = 1
_LENGTHS[0, 2] = _LENGTHS[1, 3] = math.sqrt(2)
_LENGTHS[1, 1:3] = (1 + math.sqrt(2)) / 2
# Second moments that differ by less than this share are equal but for rounding.
_ROUNDING = 1e-12


class Geometry(RunsDescriptor):
    """Measure a region's size and form, in pixels of the original picture.

    Circularity is 4π · area / perimeter², and 0 for a speck that has no perimeter.
    """

    source = "scikit-image's regionprops (van der Walt and others 2014)"
    invariants = (laws.SHIFTS, laws.HALF_TURN.within(1e-6), laws.INVERSION)

    def names(self) -> tuple[str, ...]:
        return NAMES

    def measure(self, regions: Regions) -> Array:
        values, (widths, heights) = np.empty((len(regions), _COUNT)), regions.boxes[:, 3:].T
        # Pages that no region touches are never really allocated.
        canvases = np.zeros((2, ((widths + 2) * (heights + 2)).max()), np.uint8)
        _measure(regions.boxes, regions.runs, regions.starts, canvases, values)
        return values

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        from matplotlib.patches import Ellipse

        axes, beside = figure.subplots(1, 2)
        draw_silhouette(axes, image)
        named = dict(zip(NAMES, values.tolist(), strict=True))
        y, x = np.argwhere(image.view(silhouette)).mean(axis=0)
        lengths = named["axis_minor_length"], named["axis_major_length"]
        degrees = -math.degrees(named["orientation"])
        axes.add_patch(Ellipse((x, y), *lengths, angle=degrees, fill=False, color="#1d5fa8"))
        lines = "\n".join(f"{name} {value:.4g}" for name, value in named.items())
        beside.text(0, 0.5, lines, va="center", linespacing=1.6)
        beside.set_axis_off()


@kernel()
def _measure(boxes: Array, all_runs: Array, starts: Array, canvases: Array, values: Array) -> None:
    moments = np.empty((4, 4))
    for index in range(len(boxes)):
        runs, box, out = all_runs[starts[index] : starts[index + 1]], boxes[index], values[index]
        central_moments(runs, moments)
        area, perimeter = moments[0, 0], _perimeter(runs, box, canvases[0], canvases[1])
        convex_area, diameter = convex_area_and_diameter(runs)
        major, minor, angle = _ellipse(
            moments[2, 0] / area, moments[0, 2] / area, moments[1, 1] / area
        )
        out[0], out[1] = area, perimeter
        out[2] = math.sqrt(1 - (minor / major) ** 2) if major else 0
        out[3], out[4] = area / convex_area, area / (box[3] * box[4])
        out[5], out[6], out[7] = major, minor, angle
        out[8], out[9] = diameter, len(runs) - _touching_pairs(runs)
        out[10] = 4 * math.pi * area / perimeter**2 if perimeter else 0


@kernel(stage=True)
def _ellipse(across: float, down: float, mixed: float) -> tuple[float, float, float]:
    """Return the lengths of the axes, and the orientation, from two variances and a covariance."""
    mean, half_gap = (across + down) / 2, (down - across) / 2
    half_gap = half_gap if abs(half_gap) > _ROUNDING * mean else 0.0
    mixed = mixed if abs(mixed) > _ROUNDING * mean else 0.0
    reach = math.hypot(half_gap, mixed)
    angle = math.atan2(mixed, half_gap) / 2 if reach else -math.pi / 4
    return 4 * math.sqrt(mean + reach), 4 * math.sqrt(max(mean - reach, 0)), angle


@kernel(stage=True)
def _perimeter(runs: Array, box: Array, inside: Array, border: Array) -> float:
    """Both canvases start and end as zeros. They hold the box, with a margin of one pixel."""
    stride, total = box[3] + 2, 0.0
    # Each run starts one row and one column after this place.
    places = (runs[:, 0] - box[2]) * stride + (runs[:, 1] - box[1])
    for i in range(len(runs)):
        inside[places[i] + stride + 1 :][: runs[i, 2]] = 1
    for i in range(len(runs)):
        above, below = inside[places[i] + 1 :], inside[places[i] + 2 * stride + 1 :]
        own = border[places[i] + stride + 1 :][: runs[i, 2]]
        for x in range(len(own)):
            own[x] = (above[x] & below[x]) ^ 1
        own[0] = own[-1] = 1
    for i in range(len(runs)):
        above, level = border[places[i] :], border[places[i] + stride :]
        below = border[places[i] + 2 * stride :]
        for x in range(runs[i, 2]):
            if level[x + 1]:
                straight = above[x + 1] + below[x + 1] + level[x] + level[x + 2]
                total += _LENGTHS[straight, above[x] + above[x + 2] + below[x] + below[x + 2]]
    for i in range(len(runs)):
        inside[places[i] + stride + 1 :][: runs[i, 2]] = 0
        border[places[i] + stride + 1 :][: runs[i, 2]] = 0
    return total


@kernel(stage=True)
def _touching_pairs(runs: Array) -> int:
    pairs = first = 0
    for i in range(len(runs)):
        above, left, right = runs[i, 0] - 1, runs[i, 1], runs[i, 1] + runs[i, 2]
        # `first` becomes the first run that is not wholly before this one's upper neighbours.
        while runs[first, 0] < above or (
            runs[first, 0] == above and runs[first, 1] + runs[first, 2] < left
        ):
            first += 1
        last = first
        while runs[last, 0] == above and runs[last, 1] <= right:
            last += 1
        pairs += last - first
    return pairs
