"""`featfw compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from featfw.evaluation.candidates import candidate_pipelines
from featfw.evaluation.experiments import run_experiment
from featfw.evaluation.results import Comparison
from featfw.images.degrade import Degradation
from featfw.output.csv_tables import write_comparison
from featfw.output.overwrites import protect_inputs
from featfw.output.targets import CSV, HTML, check_output
from featfw.registry.lookup import RegistryPath
from featfw.samples.source import DataSource
from featfw.support.atomic import atomic_write
from featfw.support.defaults import DEFAULT_COPIES, DEFAULT_MAX_SIDE
from featfw.support.interrupts import keeping_interrupts
from featfw.support.runtime import Runtime


@keeping_interrupts()
def compare(
    data: str | Path | None = None,
    *,
    descriptors: str | Sequence[str] | None = None,
    combinations: bool = False,
    scalers: str | Sequence[str] | None = None,
    presets: str | Sequence[str] | None = None,
    fusion: str | None = None,
    classifier: str | None = None,
    max_side: int = DEFAULT_MAX_SIDE,
    registry: RegistryPath = None,
    test: str | Path | None = None,
    class_depth: int | None = None,
    copies: str = DEFAULT_COPIES,
    degradation: Degradation | None = None,
    report: str | Path | None = None,
    output: str | Path | None = None,
    runtime: Runtime | None = None,
) -> Comparison:
    """Train and test many pipelines on one split, and rank them by cross-validation.

    There is a row for each descriptor (with `combinations`, each non-empty subset) and for each
    preset, under each scaler. `fusion` and `classifier` apply to every row. `output` names a CSV
    file to write. The other arguments are those of `run`.
    """
    runtime = runtime or Runtime()
    choices: dict[str, Any] = {
        "descriptors": descriptors,
        "combinations": combinations,
        "scalers": scalers,
        "presets": presets,
        "fusion": fusion,
        "classifier": classifier,
        "max_side": max_side,
        "registry": registry,
    }
    pipelines = candidate_pipelines(**choices)
    if report:
        check_output(report, HTML)
    if output:
        check_output(output, CSV)
    protect_inputs([report, output], [data, test], registry)
    source = DataSource(data, test, class_depth, copies)
    with source.opened(runtime.seed) as samples:
        results = run_experiment(samples, source, pipelines, degradation or Degradation(), runtime)
        comparison = Comparison(sorted(results, key=lambda r: (-r.cv_accuracy, r.dimensions)))
        if report:
            from featfw.output.report.results import write_report

            write_report(report, comparison, results[0].setting.command("compare", choices))
    if output:
        with atomic_write(output) as file:
            write_comparison(file, comparison)
    return comparison
