"""`featfw predict`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from featfw.data.walk import expand_inputs
from featfw.models.model import Model
from featfw.models.prediction import Prediction, stream_predictions
from featfw.models.storage import load_model
from featfw.plugin.registry import RegistryPath
from featfw.support.interrupts import keeping_interrupts
from featfw.support.runtime import Runtime


class Predictions(Iterator[Prediction]):
    """A prediction for each of `paths`, in order, each made when it is asked for."""

    def __init__(self, model: Model, paths: list[str], runtime: Runtime) -> None:
        self.paths, self.classes = paths, model.classes
        self._stream = stream_predictions(model, paths, runtime)

    @keeping_interrupts()
    def __next__(self) -> Prediction:
        return next(self._stream)

    def close(self) -> None:
        """Stop the work that runs ahead."""
        self._stream.close()


@keeping_interrupts()
def predict(
    images: str | Path | Iterable[str | Path],
    model: str | Path | None = None,
    *,
    registry: RegistryPath = None,
    runtime: Runtime | None = None,
) -> Predictions:
    """Yield a prediction for each file, and for each image below each folder, in that order.

    `model` is a model file; None means the ready indoor/outdoor model.
    """
    loaded = load_model(model, registry)
    paths = [path for _, found in expand_inputs(images) for path in found]
    return Predictions(loaded, paths, runtime or Runtime())
