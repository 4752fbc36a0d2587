"""`featfw predict`."""

from collections.abc import Iterator
from pathlib import Path

from featfw.learning.model import Model
from featfw.learning.model_file import load_model
from featfw.learning.prediction import Prediction, stream_predictions
from featfw.registry.lookup import RegistryPath
from featfw.samples.folders.walk import Inputs, list_images
from featfw.support.interrupts import keeping_interrupts
from featfw.support.runtime import Runtime


class Predictions(Iterator[Prediction]):
    """A prediction for each of `paths`, in order, each made when it is asked for."""

    def __init__(self, model: Model, paths: list[str], runtime: Runtime) -> None:
        self.paths, self.classes = paths, model.classes
        self._batches = stream_predictions(model, paths, runtime)
        self._ready: Iterator[Prediction] = iter(())

    def __next__(self) -> Prediction:
        if (prediction := next(self._ready, None)) is None:
            with keeping_interrupts():
                self._ready = iter(next(self._batches))
            return next(self._ready)
        return prediction

    def close(self) -> None:
        """Stop the work that runs ahead."""
        self._batches.close()


@keeping_interrupts()
def predict(
    images: Inputs,
    model: str | Path | None = None,
    *,
    registry: RegistryPath = None,
    runtime: Runtime | None = None,
) -> Predictions:
    """Yield a prediction for each file, and for each image below each folder, in that order.

    `model` is a model file; None means the ready indoor/outdoor model.
    """
    loaded = load_model(model, registry)
    return Predictions(loaded, list_images(images), runtime or Runtime())
