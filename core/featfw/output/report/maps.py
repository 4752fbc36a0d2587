"""Whole pictures with their regions on them, for the pages of `predict` and `inspect`."""

from collections.abc import Sequence
from colorsys import hsv_to_rgb
from itertools import groupby, islice
from typing import NamedTuple, cast

from featfw.images.region import Region
from featfw.images.rendering import Rendering
from featfw.output.report.outlines import Colour, overview
from featfw.output.report.thumbnails import jpeg_of
from featfw.samples.table import Samples
from featfw.support.errors import UnreadableImageError
from featfw.support.threads import ordered_map

MOST_MAPS = 100

# These are the colours of Okabe and Ito (2008), which colour-blind people can tell apart.
_COLOURS = "e69f00 0072b2 009e73 cc79a7 f0e442 56b4e9 d55e00".split()  # noqa: SIM905
_GOLDEN_RATIO = 0.618034
_QUALITY = 85


class Map(NamedTuple):
    """A picture's path, its number of regions, and its JPEG."""

    path: str
    regions: int
    jpeg: bytes


def class_colour(label: int) -> Colour:
    """Return the colour of the class with this number."""
    if label < len(_COLOURS):
        return tuple(bytes.fromhex(_COLOURS[label]))
    return [round(255 * share) for share in hsv_to_rgb(label * _GOLDEN_RATIO % 1, 0.8, 0.9)]


def maps(
    samples: Samples,
    colours: Sequence[Colour | None],
    rendering: Rendering,
    jobs: int,
    tint: float = 0,
) -> list[Map]:
    """Draw the first pictures of a table that has all their regions, each in its row's colour."""

    def draw(rows: list[tuple[Region, Colour | None]]) -> Map | None:
        regions, own_colours = zip(*rows, strict=True)
        try:
            pixels = overview(regions[0].picture, rendering, own_colours, tint)
        except UnreadableImageError:
            return None
        return Map(regions[0].name, len(regions), jpeg_of(pixels, _QUALITY))

    rows = zip(cast(Sequence[Region], samples.sources), colours, strict=True)
    pictures = (list(run) for _, run in groupby(rows, lambda row: row[0].picture))
    return list(filter(None, ordered_map(draw, islice(pictures, MOST_MAPS), jobs)))
