"""`featfw compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from featfw.commands.find_regions import labelled_samples
from featfw.commands.result_files import ResultFiles
from featfw.evaluation.candidates import candidate_pipelines
from featfw.evaluation.experiments import run_experiment
from featfw.evaluation.results import Comparison, Protocol
from featfw.images.degrade import Degradation
from featfw.images.rendering import Bands, Range
from featfw.registry.lookup import RegistryPath
from featfw.samples.source import DataSource, ReadingOptions
from featfw.support.defaults import DEFAULT_MAX_SIDE
from featfw.support.runtime import Runtime


def compare(
    data: str | Path | None = None,
    *,
    descriptors: str | Sequence[str] | None = None,
    combinations: bool = False,
    scalers: str | Sequence[str] | None = None,
    presets: str | Sequence[str] | None = None,
    fusion: str | None = None,
    classifier: str | None = None,
    classifiers: str | Sequence[str] | None = None,
    max_side: int = DEFAULT_MAX_SIDE,
    bands: Bands = None,
    range: Range = None,
    registry: RegistryPath = None,
    test: str | Path | None = None,
    folds: int | None = None,
    repeats: int = 1,
    degradation: Degradation | None = None,
    predictions: str | Path | None = None,
    report: str | Path | None = None,
    output: str | Path | None = None,
    runtime: Runtime | None = None,
    **reading: Unpack[ReadingOptions],
) -> Comparison:
    """Train and test many pipelines on the same photos, and rank them by cross-validation.

    There is a row for each descriptor (with `combinations`, each non-empty subset) and for each
    preset, with each of `scalers` and `classifiers`. `fusion` and `classifier` apply to every row.
    `output` names a CSV, Markdown or LaTeX file for the ranking, and `predictions` are the first
    row's. The other arguments are those of `run`.
    """
    runtime = runtime or Runtime()
    choices: dict[str, Any] = {
        "descriptors": descriptors,
        "combinations": combinations,
        "scalers": scalers,
        "presets": presets,
        "fusion": fusion,
        "classifier": classifier,
        "classifiers": classifiers,
        "max_side": max_side,
        "bands": bands,
        "range": range,
        "registry": registry,
    }
    pipelines = candidate_pipelines(**choices)
    source = DataSource.of(
        data, test, every_part=bool(folds), keep_other_cells=bool(predictions), **reading
    )
    protocol = Protocol(degradation or Degradation(), folds, repeats)
    files = ResultFiles(report, predictions, output)
    files.check([data, test, *source.regions.files, registry])
    with source.opened(runtime) as pictures:
        samples = labelled_samples(pictures, source, pipelines[0], runtime)
        comparison = Comparison(run_experiment(samples, source, pipelines, protocol, runtime))
        files.write(comparison, "compare", choices | pipelines[0].rendering.options)
    return comparison
