"""The command that shows what descriptors see: `inspect`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import featfw
from featfw.cli import options
from featfw.cli.console import say_written


def inspect(
    *,
    photos: Annotated[list[str], Argument(metavar="PHOTOS", help="A few photos, or a folder.")],
    output: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    describing: options.Describing,
    runtime: options.Running,
) -> None:
    """Draw what each descriptor sees in some photos, and which regions decide a model's label."""
    featfw.inspect(photos, output=output, **describing, runtime=runtime)
    say_written(output)
