"""`featfw compare`."""

from collections.abc import Sequence
from pathlib import Path

from featfw.commands.experiments import command_line, opened_dataset
from featfw.evaluation.candidates import candidate_pipelines
from featfw.evaluation.experiment import evaluate
from featfw.evaluation.results import Comparison
from featfw.images.degrade import Degradation
from featfw.output.csv_tables import write_comparison
from featfw.output.overwrites import protect_inputs
from featfw.output.targets import CSV, HTML, check_output
from featfw.plugin.registry import RegistryPath
from featfw.support.atomic import atomic_write
from featfw.support.defaults import DEFAULT_MAX_SIDE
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
    pipelines = candidate_pipelines(
        descriptors, combinations, scalers, presets, fusion, classifier, max_side, registry
    )
    if report:
        check_output(report, HTML)
    if output:
        check_output(output, CSV)
    protect_inputs([report, output], [data, test], registry)
    with opened_dataset(data, test, class_depth, runtime.seed) as dataset:
        name = None if data is None else str(data)
        results = evaluate(dataset, name, pipelines, degradation or Degradation(), runtime)
        comparison = Comparison(sorted(results, key=lambda r: (-r.cv_accuracy, r.dimensions)))
        if report:
            from featfw.output.report.page import write_report

            options = ["--combinations"] if combinations else []
            for option, value in (
                ("--descriptors", descriptors),
                ("--scalers", scalers),
                ("--presets", presets),
                ("--fusion", fusion),
                ("--classifier", classifier),
                ("--max-side", str(max_side) if max_side != DEFAULT_MAX_SIDE else None),
                ("--registry", str(registry) if registry else None),
            ):
                if value:
                    options += [option, value if isinstance(value, str) else ",".join(value)]
            command = command_line("compare", results[0].setting, test, class_depth, options)
            write_report(report, comparison, command)
    if output:
        with atomic_write(output) as file:
            write_comparison(file, comparison)
    return comparison
