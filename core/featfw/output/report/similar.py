"""The page of `featfw similar`."""

from pathlib import Path

from featfw.images.rendering import Rendering
from featfw.output.report.page import write_page
from featfw.output.report.thumbnails import MOST_PICTURES, cached_thumbnails
from featfw.search.similar.searcher import Searches
from featfw.support.runtime import Runtime

_MOST_MATCHES, _MOST_TILES = 200, 60_000
_TILES_IN_A_SECTION = 250


def write_similar_report(
    path: str | Path, found: Searches, runtime: Runtime, rendering: Rendering
) -> None:
    """Write one page with each query beside its matches, for as many queries as a page can hold."""
    searches = [s._replace(matches=s.matches[:_MOST_MATCHES]) for s in found.searches]
    tiles = 1 + max(len(search.matches) for search in searches)
    shown, numbers = [], dict[str, int]()
    for search in searches[: _MOST_TILES // tiles]:
        if len(numbers) + tiles > MOST_PICTURES:
            break
        shown.append(search)
        if not search.is_text:
            numbers.setdefault(search.query, len(numbers))
        for match in search.matches:
            numbers.setdefault(match.path, len(numbers))
    write_page(
        path,
        "similar.html",
        title="Similar photos",
        found=found,
        shown=shown,
        is_cut=shown != found.searches,
        sections=max(1, _TILES_IN_A_SECTION // tiles),
        numbers=numbers,
        jpegs=cached_thumbnails(list(numbers), rendering, runtime),
    )
