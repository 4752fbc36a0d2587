"""MPEG-7 edge histogram: the share of five kinds of edge in each of 4×4 sub-images.

1. Take (R + G + B) // 3 as grey, and tile it from the top left with about 1,100 square blocks,
   whose side is even. A block belongs to the sub-image that holds its top-left pixel.
2. With p and q the means of a block's upper quadrants, and r and s those of its lower ones, five
   filters give the strengths of its edges: vertical |p + r − q − s|, horizontal |p + q − r − s|,
   45° √2 |p − s|, 135° √2 |q − r|, and nondirectional 2 |p − q − r + s|.
3. The strongest, or the first of equals, is the block's edge if it reaches a threshold.
4. Code each kind's share of a sub-image's blocks as the nearest of the standard's eight levels.

The grey image is never stored. Each row of quadrants is summed down its columns first, which
vectorises whatever the size of a block.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Descriptor, Image, invariants, kernel
from featfw_plugins.descriptors.mpeg7.matching import EdgeDistance, edge_shares
from featfw_plugins.descriptors.mpeg7.pictures import draw_edges
from featfw_plugins.descriptors.mpeg7.standard import STANDARD, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EDGES = ("vertical", "horizontal", "45", "135", "nondirectional")

_LEAST_SIDE = 70  # The reference enlarges an image, with its aspect kept, to this shorter side.
_MOST_ENLARGED = 64 * _LEAST_SIDE  # This keeps a very thin image from becoming huge.
_BLOCKS = 1100
_THRESHOLD = 11  # An edge that is weaker than this many grey levels does not count.
_LEVELS = table("ehd", "levels")
_MIDPOINTS = (_LEVELS[:, :-1] + _LEVELS[:, 1:]) / 2


# Mirroring swaps the columns of sub-images, and the two diagonal types of edge. Those have
# slightly different tables, so a code may change by 1.
_MIRRORED = np.arange(80).reshape(4, 4, 5)[:, ::-1, [0, 1, 3, 2, 4]].ravel()


class EdgeHistogram(Descriptor):
    """Give the coded share of five kinds of edge in each of 4×4 sub-images.

    Unlike the reference, it compares sums in place of means, so that ties are exact, and it does
    not lengthen a thin image past 4,480 pixels. A sub-image without blocks has no edges.
    """

    source = STANDARD
    value_range = (0, 7)
    search_distance = EdgeDistance()

    invariants = (
        invariants.MIRROR.rearranging(_MIRRORED)
        .within(1)
        .where(
            "the blocks divide each sub-image evenly",
            prepare=lambda pixels: Image(pixels).resized(128, 128).pixels,
        ),
    )

    def names(self) -> list[str]:
        return [f"r{row}c{column}_{edge}" for row, column in np.ndindex(4, 4) for edge in EDGES]

    def describe(self, image: Image) -> Array:
        sides = image.width, image.height
        if min(sides) < _LEAST_SIDE:
            enlarged = (n * _LEAST_SIDE // min(sides) for n in sides)
            image = image.resized(*(min(n, max(*sides, _MOST_ENLARGED)) for n in enlarged))
        half = max(1, math.isqrt(image.width * image.height // _BLOCKS) // 2)
        counts = np.zeros((16, len(EDGES) + 1), np.int64)
        quadrants = np.empty((4, image.width // (2 * half)))
        _count_edges(image.planes, half, np.empty(image.width, np.uint32), quadrants, counts)
        values = np.zeros(16 * len(EDGES), np.int64)
        _encode(counts, values)
        return values

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        draw_edges(figure, image, edge_shares(values[None])[0])


@kernel()
def _count_edges(planes: Array, half: int, columns: Array, sums: Array, counts: Array) -> None:
    """Count in each sub-image the blocks with each kind of edge, and last those with none.

    `half` is the side of a quadrant, in pixels. `columns` and `sums` take the sums of the columns
    and of the quadrants in one row of blocks.
    """
    _, height, width = planes.shape
    side, across = 2 * half, width // (2 * half)
    for top in range(0, height - side + 1, side):
        for lower in range(2):
            for x in range(width):
                columns[x] = 0
            for y in range(top + lower * half, top + (lower + 1) * half):
                red, green, blue = planes[0, y], planes[1, y], planes[2, y]
                for x in range(width):
                    columns[x] += np.uint16(red[x] + green[x] + blue[x]) // np.uint16(3)
            for quadrant in range(2 * across):
                total = 0
                for x in range(half):
                    total += columns[np.uint64(quadrant * half + x)]
                sums[2 * lower + (quadrant & 1), quadrant >> 1] = total
        band = 4 * (4 * top // height)
        for block in range(across):
            p, q, r, s = sums[0, block], sums[1, block], sums[2, block], sums[3, block]
            best, kind = abs(p + r - q - s), 0
            strength = abs(p + q - r - s)
            best, kind = (strength, 1) if strength > best else (best, kind)
            strength = math.sqrt(2) * abs(p - s)
            best, kind = (strength, 2) if strength > best else (best, kind)
            strength = math.sqrt(2) * abs(q - r)
            best, kind = (strength, 3) if strength > best else (best, kind)
            strength = 2 * abs(p - q - r + s)
            best, kind = (strength, 4) if strength > best else (best, kind)
            kind = kind if best >= _THRESHOLD * half * half else len(EDGES)
            counts[band + 4 * block * side // width, kind] += 1


@kernel(brief=True)
def _encode(counts: Array, values: Array) -> None:
    """Code each share by counting the midpoints between levels that lie below it."""
    for region in range(16):
        blocks = 0
        for kind in range(len(EDGES) + 1):
            blocks += counts[region, kind]
        for kind in range(len(EDGES)):
            share = counts[region, kind] / max(blocks, 1)
            for level in range(_MIDPOINTS.shape[1]):
                values[len(EDGES) * region + kind] += share > _MIDPOINTS[kind, level]
