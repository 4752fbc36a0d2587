"""The command that tidies a photo library: `duplicates`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

import featfw
from featfw.cli import options
from featfw.cli.console import say, show_table


def duplicates(
    *,
    images: options.Images,
    output: Annotated[Path | None, Option(metavar="FILE.csv", help="Write CSV here.")] = None,
    report: options.Report = None,
    runtime: options.Running,
) -> None:
    """List copies, edits and bursts: as a table on a terminal, and as CSV otherwise."""
    from featfw.output import wording
    from featfw.output.csv_tables import write_duplicates
    from featfw.support.streams import is_stream

    found = featfw.duplicates(images, output=output, report=report, runtime=runtime)
    if not found.photos:
        raise featfw.UsageError("No image could be read.")
    if output is None and not (report and is_stream(report)):
        if not sys.stdout.isatty():
            write_duplicates(sys.stdout.buffer, found)
        elif found.groups:
            rows = [
                ("" if position else number, c.relation, *wording.photo_sizes(c), c.path)
                for number, group in enumerate(found.groups, 1)
                for position, c in enumerate(group)
            ]
            show_table(["Group", "Relation", "Pixels", "Size", "Path"], rows, left=(1, 4))
    say(wording.duplicates_summary(found))
    for path in filter(None, (output, report)):
        say(f"Wrote {path}.")
