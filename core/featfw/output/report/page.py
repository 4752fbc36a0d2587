"""Filling in the report's template."""

import base64
import io
import platform
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup
from PIL import Image as Pillow

import featfw
from featfw.evaluation.results import Comparison, Result
from featfw.images.decode import load_pixels
from featfw.output import wording
from featfw.output.report.plots import roc_plot, trade_off_plot
from featfw.support.atomic import atomic_write
from featfw.support.errors import UnreadableImageError
from featfw.support.text import printable

_GALLERY = 24
_THUMBNAIL = 240
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pillow")


class _Mistake(NamedTuple):
    file: str
    true: str
    predicted: str
    probability: float
    jpeg: str


def write_report(path: str | Path, comparison: Comparison, command: str) -> None:
    """Write one page about the first row, and about the ranking if there are several."""
    best, several = comparison.rows[0], len(comparison.rows) > 1
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(value),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    roc, curves = roc_plot(best.test)
    versions = {"featfw": featfw.__version__, "Python": platform.python_version()}
    page = templates.get_template("page.html").render(
        words=wording,
        comparison=comparison if several else None,
        trade_off=Markup(trade_off_plot(comparison)) if several else None,
        best=best,
        setting=best.setting,
        title=Path(best.setting.data).resolve().name if best.setting.data else "Synthetic demo",
        confusion=best.test.confusion.tolist(),
        roc=Markup(roc),
        curves=curves,
        mistakes=_mistakes(best),
        command=command,
        versions=versions | {name: version(name) for name in _LIBRARIES},
    )
    with atomic_write(path) as file:
        file.write(page.encode())


def _mistakes(result: Result) -> list[_Mistake]:
    scores, setting = result.test, result.setting
    confidence = scores.probabilities.max(axis=1)
    wrong = np.flatnonzero(scores.predicted != scores.labels)
    return [
        _Mistake(
            Path(setting.test_paths[row]).name,
            setting.classes[scores.labels[row]],
            setting.classes[scores.predicted[row]],
            float(confidence[row]),
            _thumbnail(setting.test_paths[row]),
        )
        for row in wrong[np.argsort(-confidence[wrong], kind="stable")][:_GALLERY]
    ]


def _thumbnail(path: str) -> str:
    """Return a JPEG in base 64. It is made from bare pixels, so it has no EXIF data."""
    try:
        pixels = load_pixels(path, _THUMBNAIL)
    except UnreadableImageError:  # It has been moved since it was tested.
        return ""
    jpeg = io.BytesIO()
    Pillow.fromarray(pixels).save(jpeg, "JPEG", quality=80)
    return base64.b64encode(jpeg.getvalue()).decode()
