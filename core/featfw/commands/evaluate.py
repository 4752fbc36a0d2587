"""`featfw evaluate`."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from featfw.commands.choosing import used_files
from featfw.commands.find_regions import labelled_samples
from featfw.commands.result_files import ResultFiles
from featfw.evaluation.experiments import evaluate_model
from featfw.evaluation.results import Comparison, Protocol, Result
from featfw.features.damage import Degradation, DegraderSpecs
from featfw.images.rendering import Bands, Range, Rendering
from featfw.learning.model_file import READY_MODEL, load_model
from featfw.learning.weights import Places
from featfw.registry.lookup import RegistryPath
from featfw.samples.folders.walk import listed_inputs
from featfw.samples.source import DataSource, ReadingOptions
from featfw.support.runtime import Runtime


def evaluate(
    data: str | Path,
    model: str | Path | None = None,
    *,
    weights: Places = None,
    bands: Bands = None,
    range: Range = None,
    registry: RegistryPath = None,
    degradation: Degradation | None = None,
    degrade: DegraderSpecs = None,
    predictions: str | Path | None = None,
    report: str | Path | None = None,
    runtime: Runtime | None = None,
    **reading: Unpack[ReadingOptions],
) -> Result:
    """Test a saved model, or the ready one, on labelled photos: their test part if they have one.

    `weights`, `bands` and `range` are as for `predict`, and the other arguments are those of `run`.
    """
    source = DataSource.of(data, keep_other_cells=bool(predictions), **reading)
    runtime, rendering = runtime or Runtime(), Rendering.of(bands, range)
    protocol = Protocol.of(degradation, degrade, registry)
    loaded = load_model(model, registry, weights).reading(rendering)
    loaded.check_is_given_regions(bool(source.regions))
    files, pipeline = ResultFiles(report, predictions), replace(loaded.pipeline, registry=registry)
    files.check([data, *source.regions.files, *used_files(pipeline, model or READY_MODEL)])
    samples = source.read_to_test(data, loaded.classes)
    if source.regions:
        samples = labelled_samples(samples, source, pipeline, runtime).with_classes(loaded.classes)
    result = evaluate_model(loaded, samples, source, protocol, runtime, registry)
    options = {"model": model, "weights": listed_inputs(weights or ()), "registry": registry}
    files.write(Comparison([result]), "evaluate", options | rendering.options)
    return result
