"""What every page has: the template."""

import base64
from pathlib import Path

import jinja2
from markupsafe import Markup

from featfw.output import wording
from featfw.support.atomic import atomic_write
from featfw.support.text import printable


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
