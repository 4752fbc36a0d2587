"""The commands that measure accuracy: `run` and `compare`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

import featfw
from featfw.cli import options
from featfw.cli.console import apart_from, say, show_json
from featfw.support.defaults import DEFAULT_MAX_SIDE


def run(
    *,
    data: options.Data = None,
    pipeline: options.Pipeline,
    testing: options.Testing,
    reading: options.Reading,
    report: options.Report = None,
    json: options.Json = False,
    seed: options.Seed = 0,
    runtime: options.Running,
) -> None:
    """Train a pipeline on a folder of photos, and test it."""
    from featfw.cli.results import demo_notice, show_result

    result = featfw.run(
        data,
        pipeline,
        **testing,
        **reading,
        report=report,
        runtime=replace(runtime, seed=seed),
    )
    with apart_from(report):
        if json:
            show_json(result.to_json())
        else:
            show_result(result)
        if data is None:
            demo_notice("run", pipeline.choices, to_stderr=json)
    if report:
        say(f"Wrote {report}.")


def compare(
    *,
    data: options.Data = None,
    descriptors: Annotated[
        str | None, Option(metavar="SPECS", help="Try each of these descriptors alone.")
    ] = None,
    combinations: Annotated[
        bool, Option("--combinations", help="Try every subset of the descriptors.")
    ] = False,
    scalers: Annotated[
        str | None, Option(metavar="SPECS", help="Try every row under each of these scalers.")
    ] = None,
    presets: Annotated[
        str | None, Option(metavar="NAMES", help="Try each of these presets.")
    ] = None,
    fusion: options.Fusion = None,
    classifier: options.Classifier = None,
    max_side: Annotated[int, options.MAX_SIDE] = DEFAULT_MAX_SIDE,
    registry: options.Registry = None,
    testing: options.Testing,
    reading: options.Reading,
    report: options.Report = None,
    json: options.Json = False,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    output: Annotated[Path | None, Option(metavar="FILE.csv", help="Also write CSV here.")] = None,
    seed: options.Seed = 0,
    runtime: options.Running,
) -> None:
    """Rank many pipelines on one split, extracting each descriptor once."""
    from featfw.cli.results import demo_notice, show_comparison
    from featfw.output.csv_tables import write_comparison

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
        max_side=max_side,
        registry=registry,
        **testing,
        **reading,
        report=report,
        output=output,
        runtime=replace(runtime, seed=seed),
    )
    for path in filter(None, (report, output)):
        say(f"Wrote {path}.")
    with apart_from(report, output):
        if data is None:
            demo_notice("compare", {}, to_stderr=json or csv)
        if json:
            show_json(comparison.to_json())
        elif csv:
            write_comparison(sys.stdout.buffer, comparison)
        else:
            show_comparison(comparison)
