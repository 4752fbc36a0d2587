"""`featfw predict`."""

from collections.abc import Generator, Iterable
from contextlib import closing
from pathlib import Path

from featfw.data.walk import expand_inputs
from featfw.models.prediction import Prediction, stream_predictions
from featfw.models.storage import load_model
from featfw.plugin.registry import RegistryPath
from featfw.support.interrupts import keeping_interrupts
from featfw.support.runtime import Runtime


@keeping_interrupts()
def predict(
    images: str | Path | Iterable[str | Path],
    model: str | Path | None = None,
    *,
    registry: RegistryPath = None,
    runtime: Runtime | None = None,
) -> Generator[Prediction, None, None]:
    """Yield a prediction for each file, and for each image below each folder, in that order.

    `model` is a model file; None means the ready indoor/outdoor model.
    """
    loaded = load_model(model, registry)
    paths = [path for _, found in expand_inputs(images) for path in found]
    return _interruptible(stream_predictions(loaded, paths, runtime or Runtime()))


def _interruptible(
    predictions: Generator[Prediction, None, None],
) -> Generator[Prediction, None, None]:
    """Watch for Ctrl-C while each prediction is made, but not while the caller's code runs."""
    with closing(predictions):
        while True:
            with keeping_interrupts():
                prediction = next(predictions, None)
            if prediction is None:
                return
            yield prediction
