"""The page of `featfw inspect`: a row for each descriptor, with the photos side by side."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from PIL import Image as Pillow

from featfw.features.inspection import Inspected
from featfw.images.image import Image
from featfw.interfaces.kinds import Descriptor
from featfw.learning.occlusion import Evidence
from featfw.learning.pipeline import Pipeline
from featfw.output.report.maps import maps
from featfw.output.report.outlines import YELLOW
from featfw.output.report.page import write_page
from featfw.output.report.plots import ACCENT, MUTED
from featfw.registry.catalog import summary_of
from featfw.samples.table import LeftOut, Samples
from featfw.support.arrays import Array, read_only
from featfw.support.runtime import Runtime
from featfw.support.text import printable

_INCHES, _DOTS_PER_INCH, _LARGEST_PHOTO = (3.6, 2.7), 160, 1024
_STYLE: Any = {"font.size": 7.5, "axes.titlesize": 8, "text.parse_math": False}
_MOST_NAMED_BARS, _NAMED_TICKS, _MOST_LISTED = 25, 5, 500
# The map's colours reach their ends at the largest weight, but at no less than this.
_LEAST_LOG_ODDS = 0.1


class _Row(NamedTuple):
    """A descriptor, and for each photo its drawing and the first of its named values."""

    descriptor: Descriptor
    summary: str
    drawings: list[bytes]
    listings: list[list[str]]


def write_inspection(
    path: str | Path,
    pipeline: Pipeline,
    samples: Samples,
    photos: Sequence[Inspected],
    evidence: Sequence[Evidence],
    skipped: Sequence[LeftOut],
    runtime: Runtime,
) -> None:
    """Write the page. `evidence` has an item for each photo, or none."""
    rows, descriptors = [], pipeline.descriptors
    with runtime.progress("Drawing", len(descriptors)) as advance:
        for position, descriptor in enumerate(descriptors):
            described = [(p.seen[position].to_look_at(), p.values[position]) for p in photos]
            rows.append(_row(descriptor, described))
            advance(1)
    pairs = zip(photos, evidence, strict=False)
    write_page(
        path,
        "inspection.html",
        title="What the descriptors see",
        photos=photos,
        outlined=maps(samples, [YELLOW] * len(samples), pipeline.rendering, runtime.threads)
        if samples.has_regions
        else [],
        pictures=[_as_received(photo.image) for photo in photos],
        evidence=evidence,
        maps=[_rendered(partial(_draw_map, photo.image, each.weights)) for photo, each in pairs],
        rows=rows,
        most_listed=_MOST_LISTED,
        skipped=skipped,
    )


def _row(descriptor: Descriptor, described: Sequence[tuple[Image, Array]]) -> _Row:
    names = list(map(printable, descriptor.names()))
    draws = type(descriptor).draw is not Descriptor.draw
    drawings, listings = [], []
    for image, values in described:
        own = partial(_draw_own, descriptor, image, read_only(values))
        with descriptor.blamed("to draw its values"):
            drawings.append(_rendered(own if draws else partial(_draw_chart, names, values)))
        listed = zip(names[:_MOST_LISTED], values.tolist(), strict=False)
        listings.append([f"{name} {value:.6g}" for name, value in listed])
    return _Row(descriptor, summary_of(type(descriptor)), drawings, listings)


def _rendered(draw: Callable[[Figure], None]) -> bytes:
    """Return a PNG of what a function draws on a new figure."""
    png = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        figure = Figure(_INCHES, _DOTS_PER_INCH, layout="constrained")
        draw(figure)
        figure.savefig(png, format="png", metadata={"Software": None})
    return png.getvalue()


def _draw_own(descriptor: Descriptor, image: Image, values: Array, figure: Figure) -> None:
    descriptor.draw(figure, image, values)


def _draw_chart(names: Sequence[str], values: Array, figure: Figure) -> None:
    """Draw a named bar for each of a few values, or else an outline with some of the names."""
    axes, count = figure.subplots(), len(values)
    sizes, is_barred = abs(values[values != 0]), count <= _MOST_NAMED_BARS
    if len(sizes) > 4 and sizes.max() > 100 * np.median(sizes):  # The values mix units.
        (axes.set_xscale if is_barred else axes.set_yscale)("symlog", linthresh=np.median(sizes))
        (axes.xaxis if is_barred else axes.yaxis).set_major_formatter("{x:g}")
    if is_barred:
        axes.barh(range(count), values, color=ACCENT)
        axes.set_yticks(range(count), [name[:30] for name in names], fontsize=6)
        axes.invert_yaxis()
    else:
        axes.axhline(0, color=MUTED, linewidth=0.4)
        axes.plot(values, drawstyle="steps-mid", color=ACCENT, linewidth=0.7)
        ticks = [number * count // _NAMED_TICKS for number in range(_NAMED_TICKS)]
        axes.set_xticks(ticks, [names[t][:24] for t in ticks], rotation=20, ha="right", size=6)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_map(image: Image, weights: Array, figure: Figure) -> None:
    axes, extent = figure.subplots(), (0, image.width, image.height, 0)
    reach = max(float(abs(weights).max()), _LEAST_LOG_ODDS)
    axes.imshow(image.grey, "gray", vmin=0, vmax=255, extent=extent)
    shades = axes.imshow(
        weights,
        "RdBu_r",
        vmin=-reach,
        vmax=reach,
        alpha=0.65,
        extent=extent,
        interpolation="bicubic",
    )
    axes.set_axis_off()
    figure.colorbar(shades, shrink=0.7, label="Log-odds lost when covered")


def _as_received(image: Image) -> bytes:
    """Return the pixels without loss, unless they are more than a page can use."""
    picture, png = Pillow.fromarray(image.pixels), io.BytesIO()
    picture.thumbnail((_LARGEST_PHOTO, _LARGEST_PHOTO))
    picture.save(png, "PNG")
    return png.getvalue()
