"""What every page has: the template, and thumbnails that carry no metadata."""

import base64
import io
from pathlib import Path

import jinja2
from markupsafe import Markup
from PIL import Image as Pillow

from featfw.images.decode import load_pixels
from featfw.output import wording
from featfw.support.atomic import atomic_write
from featfw.support.errors import UnreadableImageError
from featfw.support.text import printable

THUMBNAIL_SIDE = 240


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


def thumbnail(path: str, side: int = THUMBNAIL_SIDE) -> bytes:
    """Return a JPEG that is made from bare pixels, or b"" if the photo has gone."""
    try:
        pixels = load_pixels(path, side)
    except UnreadableImageError:
        return b""
    jpeg = io.BytesIO()
    Pillow.fromarray(pixels).save(jpeg, "JPEG", quality=70, optimize=True)
    return jpeg.getvalue()
