"""`featfw train`."""

from pathlib import Path
from typing import NamedTuple

from featfw.features.table import Features
from featfw.learning.fit import fit
from featfw.learning.model import Model
from featfw.learning.model_file import save_model
from featfw.learning.pipeline import Pipeline
from featfw.output.overwrites import protect_inputs
from featfw.output.targets import check_model_output
from featfw.samples.source import DataSource
from featfw.samples.table import LeftOut
from featfw.support.defaults import DEFAULT_COPIES
from featfw.support.interrupts import keeping_interrupts
from featfw.support.runtime import Runtime


class Saved(NamedTuple):
    """A saved model, and the files that took no part in it."""

    model: Model
    skipped: list[LeftOut]


@keeping_interrupts()
def train(
    data: str | Path,
    pipeline: Pipeline | None = None,
    *,
    output: str | Path,
    class_depth: int | None = None,
    copies: str = DEFAULT_COPIES,
    runtime: Runtime | None = None,
) -> Saved:
    """Train on a folder per class, or on the `train/` of a split folder, and save the model."""
    check_model_output(output)
    pipeline, runtime = pipeline or Pipeline.choose(), runtime or Runtime()
    protect_inputs([output], [data], pipeline.registry)
    with DataSource(data, None, class_depth).opened(runtime.seed, testing=False) as samples:
        features = Features(samples, pipeline.max_side, runtime)
        model = fit(pipeline, samples, features, copies).model
    save_model(model, output)
    return Saved(model, features.skipped)
