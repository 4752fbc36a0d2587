"""Labelling images with a model, a fixed number at a time."""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from featfw.extraction.stream import stream_items
from featfw.images.decode import ImageLike
from featfw.models.model import PREDICTION_ROWS, Model
from featfw.support.arrays import Array
from featfw.support.runtime import Runtime


class Prediction(NamedTuple):
    """One image's label and its probability, or else why the image could not be read.

    `probabilities` has every class's, in the order of the model's classes.
    """

    path: str
    label: Any = None
    probability: float | None = None
    error: str = ""
    probabilities: Array | None = None


def stream_predictions(
    model: Model, images: Sequence[ImageLike], runtime: Runtime
) -> Generator[Prediction, None, None]:
    """Yield a prediction for each image, in order."""
    with closing(stream_items(model.job, images, runtime, "Labelling")) as items:
        while batch := list(islice(items, PREDICTION_ROWS)):
            outputs = zip(*(item.described for item in batch if not item.error), strict=True)
            blocks = [np.stack([output.values for output in column]) for column in outputs]
            rows = iter(model.probabilities(blocks) if blocks else ())
            for item in batch:
                if item.error:
                    yield Prediction(item.name, error=item.error)
                    continue
                row: Array = next(rows)
                yield Prediction(item.name, model.classes[row.argmax()], float(row.max()), "", row)
