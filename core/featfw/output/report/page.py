"""What every page has: the template, and thumbnails that carry no metadata."""

import base64
import io
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import jinja2
from markupsafe import Markup
from PIL import Image as Pillow

from featfw.cache.keys import core_key
from featfw.cache.table import CacheTable
from featfw.features.record import Record
from featfw.images.decode import load_pixels
from featfw.output import wording
from featfw.support.atomic import atomic_write
from featfw.support.errors import UnreadableImageError
from featfw.support.runtime import Runtime
from featfw.support.text import printable

THUMBNAIL_SIDE = 240
MOST_PICTURES = 30_000
"""A page's size is mostly thumbnails, and it holds no more than this."""

_SMALL_SIDE, _MANY_PICTURES = 128, 2000


def write_page(path: str | Path, template: str, **values: object) -> None:
    """Fill in a template, escaping every value, and write the page piece by piece."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["base64"] = lambda content: Markup(base64.b64encode(content).decode())
    with atomic_write(path) as file:
        for piece in templates.get_template(template).generate(words=wording, **values):
            file.write(piece.encode())


def thumbnails(
    paths: Sequence[str], runtime: Runtime, digests: Sequence[bytes] | None = None, side: int = 0
) -> list[bytes]:
    """Return a thumbnail of each photo. Unless their `side` is given, many are smaller than few.

    They are cached under `digests`, or else under the files' signatures if all have one.
    """
    side = side or (_SMALL_SIDE if len(paths) > _MANY_PICTURES else THUMBNAIL_SIDE)
    subjects = digests or [Record.of(path).signature for path in paths]
    if not all(subjects):
        subjects, runtime = list(map(os.fsencode, paths)), replace(runtime, cache=False)
    cached = CacheTable(core_key(("thumbnail", side)), runtime, "features")
    return cached.get_or_compute(subjects, lambda row: thumbnail(paths[row], side), "Drawing")


def thumbnail(path: str, side: int = THUMBNAIL_SIDE) -> bytes:
    """Return a JPEG that is made from bare pixels, or b"" if the photo has gone."""
    try:
        pixels = load_pixels(path, side)
    except UnreadableImageError:
        return b""
    jpeg = io.BytesIO()
    Pillow.fromarray(pixels).save(jpeg, "JPEG", quality=70, optimize=True)
    return jpeg.getvalue()
