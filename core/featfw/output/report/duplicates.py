"""The page of `featfw duplicates`."""

from pathlib import Path

from featfw.features.keys import plugin_key
from featfw.features.notes import Notes
from featfw.output.report.page import THUMBNAIL_SIDE, thumbnail, write_page
from featfw.search.duplicates import Duplicates
from featfw.search.sketches import Sketcher
from featfw.support.runtime import Runtime

# A browser lays out only the sections that are open, and the page's size is mostly thumbnails.
_GROUPS_IN_A_SECTION = 50
_PICTURES_IN_A_GROUP = 24
_MOST_PICTURES = 30_000
_SMALL_SIDE, _MANY_PICTURES = 128, 2000


def write_duplicates_report(path: str | Path, found: Duplicates, runtime: Runtime) -> None:
    """Write one page with the photos of each group side by side."""
    shown = [copy for group in found.groups for copy in group[:_PICTURES_IN_A_GROUP]]
    shown = shown[:_MOST_PICTURES]
    side = _SMALL_SIDE if len(shown) > _MANY_PICTURES else THUMBNAIL_SIDE
    notes = Notes(plugin_key(Sketcher(), ("thumbnail", side)), runtime, "features")
    jpegs = notes.recall_or_find(
        [copy.digest for copy in shown], lambda row: thumbnail(shown[row].path, side), "Drawing"
    )
    write_page(
        path,
        "duplicates.html",
        title="Duplicates",
        found=found,
        sections=_GROUPS_IN_A_SECTION,
        thumbnails={copy.path: jpeg for copy, jpeg in zip(shown, jpegs, strict=True) if jpeg},
    )
