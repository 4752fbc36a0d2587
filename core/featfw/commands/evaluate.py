"""`featfw evaluate`."""

from pathlib import Path
from typing import Unpack

from featfw.commands.result_files import ResultFiles
from featfw.evaluation.experiments import evaluate_model
from featfw.evaluation.results import Comparison, Protocol, Result
from featfw.images.degrade import Degradation
from featfw.interfaces.plugin import located_files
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
    registry: RegistryPath = None,
    degradation: Degradation | None = None,
    predictions: str | Path | None = None,
    report: str | Path | None = None,
    runtime: Runtime | None = None,
    **reading: Unpack[ReadingOptions],
) -> Result:
    """Test a saved model, or the ready one, on labelled photos: their test part if they have one.

    `weights` is as for `predict`, and the other arguments are those of `run`.
    """
    source = DataSource(data, keep_other_cells=bool(predictions), **reading)
    loaded = load_model(model, registry, weights)
    files = ResultFiles(report, predictions)
    files.check([data, model or READY_MODEL, registry, *located_files(loaded.descriptors)])
    samples = source.read_to_test(data, loaded.classes)
    protocol = Protocol(degradation or Degradation())
    result = evaluate_model(loaded, samples, source, protocol, runtime or Runtime(), registry)
    options = {"model": model, "weights": listed_inputs(weights or ()), "registry": registry}
    files.write(Comparison([result]), "evaluate", options)
    return result
