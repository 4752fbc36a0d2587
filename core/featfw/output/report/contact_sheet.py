"""The page of `featfw predict`: a contact sheet for each label, least sure first."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from featfw.images.rendering import Rendering
from featfw.learning.prediction import Prediction
from featfw.output.report.maps import MOST_MAPS, class_colour, maps
from featfw.output.report.page import write_page
from featfw.output.report.thumbnails import MOST_PICTURES, cached_thumbnails, thumbnails
from featfw.samples.table import LeftOut, Samples
from featfw.support.runtime import Runtime

_PHOTOS_IN_A_SECTION = 120
# The page opens with the first section of each label, unless that would be too many photos.
_MOST_OPEN = 1500
# The maps show all regions, so a label's sheet has only so many.
_MOST_REGIONS = 48
_TINT = 0.4


class _Sheet(NamedTuple):
    """One label, its numbers of photos and of unsure ones, and the rows that are on the page."""

    label: object
    colour: Sequence[int]
    photos: int
    unsure: int
    shown: list[int]
    probabilities: Sequence[float]


def write_contact_sheet(
    path: str | Path,
    predictions: Sequence[Prediction],
    samples: Samples,
    classes: Sequence[object],
    min_probability: float,
    rendering: Rendering,
    runtime: Runtime,
) -> None:
    """Write the page. Of a library that is too large for it, each label shows its least sure.

    Regions also get a map of their labels on each picture.
    """

    def sureness(row: int) -> tuple[bool, float]:
        return not predictions[row].doubt(min_probability), predictions[row].probability or 0

    by_label: dict[object, list[int]] = {label: [] for label in classes}
    for row in sorted((r for r, p in enumerate(predictions) if not p.error), key=sureness):
        by_label[predictions[row].label].append(row)
    most = _equal_share(list(map(len, by_label.values())))
    most = min(most, _MOST_REGIONS) if samples.has_regions else most
    colours = {label: class_colour(number) for number, label in enumerate(classes)}
    sheets = []
    for label, rows in filter(lambda pair: pair[1], by_label.items()):
        are_sure, shares = zip(*map(sureness, rows), strict=True)
        unsure = are_sure.count(False)
        sheets.append(_Sheet(label, colours[label], len(rows), unsure, rows[:most], shares[:most]))
    shown = [row for sheet in sheets for row in sheet.shown]
    if samples.has_regions:
        jpegs = thumbnails([samples.sources[row] for row in shown], rendering)
        drawn = maps(
            samples, [colours.get(p.label) for p in predictions], rendering, runtime.threads, _TINT
        )
    else:
        jpegs = cached_thumbnails([predictions[r].path for r in shown], rendering, runtime)
        drawn = []
    errors = dict.fromkeys(LeftOut(p.path, p.error) for p in predictions if p.error)
    write_page(
        path,
        "contact_sheet.html",
        title="Labels",
        noun="region" if samples.has_regions else "photo",
        predictions=predictions,
        sheets=sheets,
        maps=drawn,
        most_maps=MOST_MAPS,
        min_probability=min_probability,
        sections=_PHOTOS_IN_A_SECTION,
        open_sheets=sum(min(s.photos, _PHOTOS_IN_A_SECTION) for s in sheets) <= _MOST_OPEN,
        jpegs=dict(zip(shown, jpegs, strict=True)),
        skipped=[*samples.left_out, *errors],
    )


def _equal_share(counts: list[int]) -> int:
    """Return the most photos of a label that fit, where small labels leave their room to others."""
    room = MOST_PICTURES
    for position, count in enumerate(sorted(counts)):
        if count > (share := room // (len(counts) - position)):
            return share
        room -= count
    return MOST_PICTURES
