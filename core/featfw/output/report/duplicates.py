"""The page of `featfw duplicates`."""

from pathlib import Path

from featfw.images.rendering import Rendering
from featfw.output.report.page import write_page
from featfw.output.report.thumbnails import MOST_PICTURES, cached_thumbnails
from featfw.search.duplicates import Duplicates
from featfw.support.runtime import Runtime

# A browser lays out only the sections that are open.
_GROUPS_IN_A_SECTION = 50
_PICTURES_IN_A_GROUP = 24
# The longer side of the pictures on a page that has up to so many. Others get the usual thumbnails.
_SIDES = {300: 1400, 1500: 800, 5000: 400}


def write_duplicates_report(
    path: str | Path, found: Duplicates, runtime: Runtime, rendering: Rendering
) -> None:
    """Write one page with the photos of each group side by side."""
    shown = [copy for group in found.groups for copy in group[:_PICTURES_IN_A_GROUP]]
    shown = shown[:MOST_PICTURES]
    side = next((side for most, side in _SIDES.items() if len(shown) <= most), 0)
    paths, digests = [copy.path for copy in shown], [copy.digest for copy in shown]
    jpegs = cached_thumbnails(paths, rendering, runtime, digests, side)
    write_page(
        path,
        "duplicates.html",
        title="Duplicates",
        found=found,
        link=lambda photo: Path(photo).absolute().as_uri(),
        sections=_GROUPS_IN_A_SECTION,
        thumbnails={copy.path: jpeg for copy, jpeg in zip(shown, jpegs, strict=True) if jpeg},
    )
