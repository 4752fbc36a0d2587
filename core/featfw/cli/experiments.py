"""The commands that measure accuracy: `run`, `compare` and `evaluate`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import featfw
from featfw.cli import options
from featfw.cli.console import apart_from, say_written, show_json
from featfw.support.defaults import DEFAULT_MAX_SIDE

if TYPE_CHECKING:
    from featfw.evaluation.results import Result


def run(
    *,
    data: options.DataOrDemo = None,
    pipeline: options.Pipeline,
    splits: options.Splits,
    testing: options.Testing,
    json: options.Json = False,
) -> None:
    """Train a pipeline on labelled photos, and test it."""
    from featfw.cli.results import demo_notice

    _print_result(featfw.run(data, pipeline, **splits, **testing), json, *_files(testing))
    if data is None:
        with apart_from(*_files(testing)):
            demo_notice("run", pipeline.choices, to_stderr=json)


def evaluate(
    *,
    data: options.Data,
    model: options.Model = None,
    weights: options.Weights = None,
    rendering: options.Rendering,
    registry: options.Registry = None,
    testing: options.Testing,
    json: options.Json = False,
) -> None:
    """Test a saved model on labelled photos."""
    result = featfw.evaluate(
        data, model, weights=weights, registry=registry, **rendering, **testing
    )
    _print_result(result, json, *_files(testing))


def _files(testing: dict[str, Any]) -> tuple[Path | None, Path | None]:
    return testing["report"], testing["predictions"]


def _print_result(result: Result, json: bool, *files: Path | None) -> None:
    from featfw.cli.results import show_result

    with apart_from(*files):
        if json:
            show_json(result.to_json())
        else:
            show_result(result)
    say_written(*files)


def compare(
    *,
    data: options.DataOrDemo = None,
    descriptors: Annotated[
        str | None,
        Option(metavar="SPECS", help="Try each of these alone. a|b in any spec tries both values."),
    ] = None,
    combinations: Annotated[
        bool, options.flag("--combinations", help="Try every subset of the descriptors.")
    ] = False,
    scalers: Annotated[
        str | None, Option(metavar="SPECS", help="Try every row under each of these scalers.")
    ] = None,
    classifiers: Annotated[
        str | None, Option(metavar="SPECS", help="Try every row with each of these classifiers.")
    ] = None,
    presets: Annotated[
        str | None, Option(metavar="NAMES", help="Try each of these presets.")
    ] = None,
    task: Annotated[
        str,
        Option(metavar="NAME", help="classify; or search, where each photo queries the others."),
    ] = "classify",
    rerank: options.Rerank = False,
    fusion: options.Fusion = None,
    classifier: options.Classifier = None,
    max_side: options.MaxSide = DEFAULT_MAX_SIDE,
    rendering: options.Rendering,
    registry: options.Registry = None,
    splits: options.Splits,
    testing: options.Testing,
    json: options.Json = False,
    csv: Annotated[bool, options.flag("--csv", help="Print CSV.")] = False,
    output: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the table: .csv, .md or .tex.")
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="NAMES", help="The table's columns, such as pipeline,accuracy.")
    ] = None,
) -> None:
    """Rank many pipelines on the same photos, extracting each descriptor once."""
    from featfw.cli.results import demo_notice, show_comparison
    from featfw.output.ranking import chosen_columns
    from featfw.output.ranking_csv import write_ranking_as_csv

    if json and csv:
        raise featfw.UsageError("Choose --json or --csv. To get both, add --output FILE.csv.")
    comparison = featfw.compare(
        data,
        descriptors=descriptors,
        combinations=combinations,
        scalers=scalers,
        presets=presets,
        fusion=fusion,
        classifier=classifier,
        classifiers=classifiers,
        max_side=max_side,
        registry=registry,
        task=task,
        rerank=rerank,
        output=output,
        columns=columns,
        **rendering,
        **splits,
        **testing,
    )
    say_written(output, *_files(testing))
    names = chosen_columns(columns, task == "search")
    with apart_from(output, *_files(testing)):
        if data is None:
            demo_notice("compare", {}, to_stderr=json or csv)
        if json:
            show_json(comparison.to_json())
        elif csv:
            write_ranking_as_csv(sys.stdout.buffer, comparison, names)
        else:
            show_comparison(comparison, names)
