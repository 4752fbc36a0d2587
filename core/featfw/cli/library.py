"""The commands that look through photos: `duplicates`, `similar` and `inspect`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import featfw
from featfw.cli import options
from featfw.cli.console import prints_rows, say, say_written, show, show_table
from featfw.support.defaults import DEFAULT_COPIES, DEFAULT_TOP


def duplicates(
    *,
    images: options.Images,
    copies: Annotated[str, Option(metavar="NAME", help="The copy detector.")] = DEFAULT_COPIES,
    rendering: options.Rendering,
    registry: options.Registry = None,
    output: options.Table = None,
    report: options.Report = None,
    runtime: options.Running,
) -> None:
    """List copies, edits and bursts: as a table on a terminal, and as CSV otherwise."""
    from featfw.output import wording
    from featfw.output.csv_tables import write_duplicates

    found = featfw.duplicates(
        images,
        copies=copies,
        registry=registry,
        output=output,
        report=report,
        runtime=runtime,
        **rendering,
    )
    if not found.photos:
        raise featfw.UsageError("No image could be read.")
    if prints_rows(output, report):
        if not sys.stdout.isatty():
            write_duplicates(sys.stdout.buffer, found)
        elif found.groups:
            rows = [
                ("" if position else number, c.relation, *wording.photo_sizes(c), c.path, c.reason)
                for number, group in enumerate(found.groups, 1)
                for position, c in enumerate(group)
            ]
            show_table(
                ["Group", "Relation", "Pixels", "Size", "Path", "Reason"], rows, left=(1, 4, 5)
            )
    say(wording.duplicates_summary(found))
    say_written(output, report)


def similar(
    *,
    photos: Annotated[
        list[str] | None, Argument(metavar="PHOTOS", help="The photos to search for.")
    ] = None,
    text: Annotated[
        list[str] | None, Option(metavar="WORDS", help="Search for what these words describe.")
    ] = None,
    within: Annotated[
        list[str],
        Option("--in", metavar="IMAGES", help="A folder or file to search. Repeat it for more."),
    ],
    top: Annotated[int, Option(metavar="N", help="Matches for each query.")] = DEFAULT_TOP,
    rerank: options.Rerank = False,
    output: options.Table = None,
    report: options.Report = None,
    describing: options.Describing,
    runtime: options.Running,
) -> None:
    """Find the photos that are most like a photo or a text: as a table on a terminal, or as CSV."""
    from featfw.output import wording
    from featfw.output.csv_tables import write_searches

    found = featfw.similar(
        photos or (),
        within=within,
        text=text or (),
        top=top,
        rerank=rerank,
        output=output,
        report=report,
        **describing,
        runtime=runtime,
    )
    if prints_rows(output, report):
        if not sys.stdout.isatty():
            write_searches(sys.stdout.buffer, found)
        else:
            for query, matches, _ in found.searches:
                show(query)
                rows = (
                    (rank, wording.distance(d), path) for rank, (path, d) in enumerate(matches, 1)
                )
                show_table(["Rank", "Distance", "Path"], rows, left=(2,))
                show()
    say(wording.searches_summary(found))
    say_written(output, report)


def inspect(
    *,
    photos: Annotated[list[str], Argument(metavar="PHOTOS", help="A few photos, or a folder.")],
    output: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    regions: options.Regions,
    describing: options.Describing,
    runtime: options.Running,
) -> None:
    """Draw what each descriptor sees in some photos, and which parts decide a model's label."""
    featfw.inspect(photos, output=output, **regions, **describing, runtime=runtime)
    say_written(output)
