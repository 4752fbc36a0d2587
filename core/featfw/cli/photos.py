"""The commands for a photo library: `train`, `predict` and `extract`."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from rich.cells import cell_len, set_cell_size
from typer import Option

import featfw
from featfw.cli import options
from featfw.cli.console import apart_from, prints_rows, say, say_written, show
from featfw.cli.standard_streams import as_shown
from featfw.support.runtime import Runtime
from featfw.support.text import counted, printable

if TYPE_CHECKING:
    from featfw.learning.prediction import Prediction


def train(
    *,
    data: options.Data,
    output: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    listing: options.Listing,
    grouping: options.Grouping,
    regions: options.Regions,
    pipeline: options.Pipeline,
    runtime: options.Seeded,
) -> None:
    """Train a pipeline on labelled photos, and save the model."""
    from featfw.output import wording

    model, skipped = featfw.train(
        data, pipeline, output=output, **listing, **grouping, **regions, runtime=runtime
    )
    images, classes = counted(model.n_train, _noun(regions)), counted(len(model.classes), "class")
    source = f"from {images} in {classes}{_skipping(len(skipped))}"
    accuracy, settings = wording.percent(model.cv_accuracy), wording.settings(model.chosen)
    with apart_from(output):
        show(f"Wrote {output}: {pipeline.label}, {source}.")
        show(f"Cross-validated balanced accuracy {accuracy}, with {settings}.")


def predict(
    *,
    images: options.Images,
    model: options.Model = None,
    weights: options.Weights = None,
    classes: Annotated[
        str | None,
        Option(metavar="NAMES", help='Label by these, such as "beach,forest", with no model.'),
    ] = None,
    descriptors: Annotated[
        str | None, Option(metavar="SPEC", help="What compares those names with the photos.")
    ] = None,
    output: options.Table = None,
    all_classes: Annotated[
        bool, options.flag("--all-classes", help="Give every class's probability.")
    ] = False,
    report: options.Report = None,
    sort_into: Annotated[
        Path | None, Option(metavar="DIR", help="Link or copy each photo into DIR/LABEL.")
    ] = None,
    min_probability: Annotated[
        float, Option(metavar="P", help="Less probable photos are unsure, like unfamiliar ones.")
    ] = 0,
    regions: options.Regions,
    rendering: options.Rendering,
    registry: options.Registry = None,
    runtime: options.Running,
) -> None:
    """Label photos: as a table on a terminal, and as CSV otherwise."""
    from featfw.output.csv_tables import write_predictions

    prints = prints_rows(output, report)
    as_table = prints and sys.stdout.isatty()
    if as_table and not (report or sort_into):  # The rows are the progress.
        runtime = replace(runtime, progress=Runtime().progress)
    predictions = featfw.predict(
        images,
        model,
        weights=weights,
        classes=classes,
        descriptors=descriptors,
        output=output,
        all_classes=all_classes,
        report=report,
        sort_into=sort_into,
        min_probability=min_probability,
        registry=registry,
        runtime=runtime,
        **rendering,
        **regions,
    )
    unreadable = 0

    def counting_errors() -> Iterator[Prediction]:
        nonlocal unreadable
        for prediction in predictions:
            unreadable += bool(prediction.error)
            yield prediction

    paths, names, rows = predictions.paths, predictions.classes, counting_errors()
    with closing(predictions):
        if as_table:
            _show_predictions(rows, names if all_classes else [], min_probability)
        elif prints:
            write_predictions(
                sys.stdout.buffer,
                rows,
                paths,
                names,
                all_classes=all_classes,
                of_regions=any(regions.values()),
            )
        else:
            deque(rows, maxlen=0)
    if output:
        say(f"Wrote {counted(len(paths), 'row')} to {output}.")
    say_written(report)
    if paths and unreadable == len(paths):
        raise featfw.UsageError("No image could be read. Each row gives the reason.")
    if unreadable:
        count = counted(unreadable, "region" if any(regions.values()) else "file")
        say(f"{count} could not be read. Each row gives the reason.")


def extract(
    *,
    images: options.Images,
    output: Annotated[
        Path,
        Option(metavar="FILE", help="The file to write: .npz, .csv, .parquet, .arff or .libsvm."),
    ],
    describing: options.Describing,
    scaled: Annotated[
        bool, options.flag("--scaled", help="Write the values that a classifier would see.")
    ] = False,
    classes: Annotated[
        str | None,
        Option(metavar="NAMES", help="Number the classes of .arff or .libsvm in this order."),
    ] = None,
    listing: options.Listing,
    regions: options.Regions,
    runtime: options.Seeded,
) -> None:
    """Write the features of photos, or of a table of them, to a file for other tools."""
    count, dimensions, skipped = featfw.extract(
        images,
        output=output,
        **describing,
        scaled=scaled,
        classes=classes,
        **listing,
        **regions,
        runtime=runtime,
    )
    size = f"{counted(count, _noun(regions))} × {dimensions:,} values"
    with apart_from(output):
        show(f"Wrote {output}: {size}{_skipping(len(skipped))}.")


def _noun(regions: dict[str, Any]) -> str:
    return "region" if any(regions.values()) else "image"


def _skipping(count: int) -> str:
    return f", skipping {counted(count, 'file')}" if count else ""


def _show_predictions(
    predictions: Iterable[Prediction], classes: Sequence[object], min_probability: float
) -> None:
    """Print each row as it comes, so the label's column is as wide as the widest so far.

    Each of `classes` gets a column. An unsure row is marked with the reason.
    """
    from featfw.output import wording

    headings = ["Probability", "Familiarity", *(f"{as_shown(printable(c)):>6}" for c in classes)]
    width = 14
    show("  ".join([f"{'Label':{width}}", *headings, "Path"]))
    for prediction in predictions:
        name, cells, end = "(unreadable)", [""] * len(headings), f": {prediction.error}"
        if not prediction.error:
            shares = () if prediction.probabilities is None else prediction.probabilities
            name, doubt = as_shown(printable(prediction.label)), prediction.doubt(min_probability)
            cells = [
                wording.percent(prediction.probability),
                wording.familiarity(prediction.familiarity),
                *map(wording.percent, shares),
            ]
            name, end = (f"{name}?", f"  ({doubt})") if doubt else (name, "")
        width = max(width, cell_len(name))
        cells = [
            cell.rjust(cell_len(heading)) for cell, heading in zip(cells, headings, strict=True)
        ]
        place = wording.place(prediction.path, prediction.box)
        show("  ".join([set_cell_size(name, width), *cells, place + end]))
