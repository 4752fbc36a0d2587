"""`featfw run`."""

from pathlib import Path

from featfw.evaluation.experiments import run_experiment
from featfw.evaluation.results import Comparison, Result
from featfw.images.degrade import Degradation
from featfw.learning.pipeline import Pipeline
from featfw.output.overwrites import protect_inputs
from featfw.output.targets import HTML, check_output
from featfw.samples.source import DataSource
from featfw.support.defaults import DEFAULT_COPIES
from featfw.support.interrupts import keeping_interrupts
from featfw.support.runtime import Runtime


@keeping_interrupts()
def run(
    data: str | Path | None = None,
    pipeline: Pipeline | None = None,
    *,
    test: str | Path | None = None,
    class_depth: int | None = None,
    copies: str = DEFAULT_COPIES,
    degradation: Degradation | None = None,
    report: str | Path | None = None,
    runtime: Runtime | None = None,
) -> Result:
    """Train one pipeline and test it.

    Args:
        data: A folder per class, or `train/` and `test/` that hold those. None means the demo.
        pipeline: From `Pipeline.choose`. None means the default preset.
        test: A folder per class to test on, in place of any split of `data`.
        class_depth: How many levels below `data` and `test` the class folders are. None finds out.
        copies: "near" keeps near copies on one side of every split; "bytes" only identical files.
        degradation: If given, the test images are also tested with this damage.
        report: Where to write an HTML report.
    """
    pipeline, runtime = pipeline or Pipeline.choose(), runtime or Runtime()
    if report:
        check_output(report, HTML)
        protect_inputs([report], [data, test], pipeline.registry)
    source = DataSource(data, test, class_depth, copies)
    with source.opened(runtime.seed) as samples:
        (result,) = run_experiment(
            samples, source, [pipeline], degradation or Degradation(), runtime
        )
        if report:
            from featfw.output.report.results import write_report

            command = result.setting.command("run", pipeline.choices)
            write_report(report, Comparison([result]), command)
    return result
