"""`featfw train`."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Unpack

from featfw.commands.choosing import used_files
from featfw.commands.find_regions import labelled_samples
from featfw.features.table import Features
from featfw.learning.fit import fit
from featfw.learning.model import Model
from featfw.learning.model_file import save_model, why_unsavable
from featfw.learning.pipeline import Pipeline
from featfw.output.checks import MODEL, check_outputs
from featfw.samples.source import DataSource, ReadingOptions
from featfw.samples.table import LeftOut
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime


class Saved(NamedTuple):
    """A saved model, and the files that took no part in it."""

    model: Model
    skipped: list[LeftOut]


def train(
    data: str | Path,
    pipeline: Pipeline | None = None,
    *,
    output: str | Path,
    runtime: Runtime | None = None,
    **reading: Unpack[ReadingOptions],
) -> Saved:
    """Train on a folder or table, or on its training part if it has one, and save the model."""
    pipeline, runtime = pipeline or Pipeline.choose(), runtime or Runtime()
    if reason := why_unsavable(pipeline.plugins):
        raise UsageError(reason)
    source = DataSource.of(data, **reading)
    check_outputs([(output, MODEL)], [data, *source.regions.files, *used_files(pipeline)])
    with source.opened(runtime, testing=False) as pictures:
        samples = labelled_samples(pictures, source, pipeline, runtime)
        features = Features(samples, pipeline.max_side, runtime, rendering=pipeline.rendering)
        model = fit(pipeline, samples, features, source.copies).model
    model = replace(model, regions=source.regions.words)
    save_model(model, output)
    return Saved(model, features.skipped)
