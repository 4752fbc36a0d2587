"""`featfw run`."""

from pathlib import Path
from typing import Unpack

from featfw.commands.choosing import used_files
from featfw.commands.find_regions import labelled_samples
from featfw.commands.result_files import ResultFiles
from featfw.evaluation.experiments import run_experiment
from featfw.evaluation.results import Comparison, Protocol, Result
from featfw.features.damage import Degradation, DegraderSpecs
from featfw.learning.pipeline import Pipeline
from featfw.samples.source import DataSource, ReadingOptions
from featfw.support.runtime import Runtime


def run(
    data: str | Path | None = None,
    pipeline: Pipeline | None = None,
    *,
    test: str | Path | None = None,
    folds: int | None = None,
    repeats: int = 1,
    degradation: Degradation | None = None,
    degrade: DegraderSpecs = None,
    predictions: str | Path | None = None,
    report: str | Path | None = None,
    runtime: Runtime | None = None,
    **reading: Unpack[ReadingOptions],
) -> Result:
    """Train one pipeline and test it.

    Args:
        data: A folder per class, `train/` and `test/` that hold those, or a table of paths and
            labels. None means the demo.
        pipeline: From `Pipeline.choose`. None means the default preset.
        test: A folder or table to test on, in place of any split of `data`.
        folds: If given, every photo is tested, by a model of the other folds.
        repeats: How often to do that, with other folds each time.
        degradation: If given, the test images are also tested with this noise and blur.
        degrade: More damages to test with, one at a time, such as `"jpeg:quality=50|10,rotate"`.
        predictions: Where to write a CSV file of the tested photos.
        report: Where to write an HTML report.
        reading: `class_depth`, `image_folder`, `path_column`, `label_column`, `group_column`,
            `copies` and the options for regions, such as `masks`. They are as in the command.
    """
    pipeline, runtime = pipeline or Pipeline.choose(), runtime or Runtime()
    source = DataSource.of(
        data, test, every_part=bool(folds), keep_other_cells=bool(predictions), **reading
    )
    protocol = Protocol.of(degradation, degrade, pipeline.registry, folds, repeats)
    files = ResultFiles(report, predictions)
    files.check([data, test, *source.regions.files, *used_files(pipeline)])
    with source.opened(runtime) as pictures:
        samples = labelled_samples(pictures, source, pipeline, runtime)
        (result,) = run_experiment(samples, source, [pipeline], protocol, runtime)
        files.write(Comparison([result]), "run", pipeline.choices)
    return result
