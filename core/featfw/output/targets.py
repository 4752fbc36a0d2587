"""Checking an output's name before any long work starts."""

from pathlib import Path

from featfw.images.formats import IMAGE_SUFFIXES
from featfw.support.atomic import check_writable
from featfw.support.errors import UsageError


def check_output(path: str | Path, *, is_model: bool = False) -> None:
    """Fail if `path` cannot be written, or if a slip like `--output *.jpg` would destroy a file."""
    suffix = Path(path).suffix.lower()
    if suffix in IMAGE_SUFFIXES or (suffix == ".featfw" and not is_model):
        what = "a model" if suffix == ".featfw" else "a photo"
        raise UsageError(
            f"Will not write over {path}, which is named like {what}. Give another name."
        )
    check_writable(path)
