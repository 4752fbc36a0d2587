"""`featfw train`."""

from pathlib import Path
from typing import NamedTuple

from featfw.data.dataset import LeftOut, read_dataset
from featfw.models.model import Model
from featfw.models.storage import save_model
from featfw.models.training import train_on_images
from featfw.output.overwrites import protect_inputs
from featfw.output.targets import check_model_output
from featfw.plugin.pipeline import Pipeline
from featfw.support.interrupts import keeping_interrupts
from featfw.support.runtime import Runtime


class Training(NamedTuple):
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
    runtime: Runtime | None = None,
) -> Training:
    """Train on a folder per class, or on the `train/` of a split folder, and save the model."""
    check_model_output(output)
    pipeline = pipeline or Pipeline.choose()
    protect_inputs([output], [data], pipeline.registry)
    dataset = read_dataset(data, class_depth=class_depth, testing=False)
    model, skipped = train_on_images(
        pipeline,
        dataset.train.paths,
        dataset.classes,
        dataset.train.labels,
        runtime or Runtime(),
    )
    save_model(model, output)
    return Training(model, dataset.skipped + skipped)
