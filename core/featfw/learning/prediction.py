"""Labelling photos with a model."""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import repeat
from math import isnan
from typing import Any, NamedTuple

from featfw.features.batch import Batch, Column
from featfw.features.extraction import Answer, extract_batches
from featfw.images.region import Source
from featfw.images.regions import Box
from featfw.interfaces.block import Block
from featfw.learning.familiarity import UNFAMILIAR
from featfw.learning.model import Answers, Model
from featfw.learning.named_classes import NamedClasses
from featfw.support.arrays import Array
from featfw.support.runtime import Runtime


class Prediction(NamedTuple):
    """One image's label and its probability, or else why the image could not be read.

    Attributes:
        probabilities: Every class's, in the order of the model's classes, if they were asked for.
        familiarity: How it compares with the training photos, from 0 to 1, if the model can tell.
        box: For a region, its number and its place.
    """

    path: str
    label: Any = None
    probability: float | None = None
    error: str = ""
    probabilities: Array | None = None
    familiarity: float | None = None
    box: Box | None = None

    def doubt(self, min_probability: float = 0) -> str:
        """Return why the label is unsure, in a word, or "" if it is not."""
        if self.familiarity is not None and self.familiarity < UNFAMILIAR:
            return "unfamiliar"
        is_improbable = self.probability is not None and self.probability < min_probability
        return "improbable" if is_improbable else ""


def stream_answers(
    model: Model | NamedClasses, sources: Sequence[Source], runtime: Runtime
) -> Generator[tuple[Batch, Answers]]:
    """Yield the answers for each batch of photos. The batch has their errors and digests."""
    if isinstance(model, NamedClasses):
        # What is cached is the photos' features, so other names need no photo to be read again.
        with closing(extract_batches(model.describer, sources, runtime, "Labelling")) as batches:
            yield from ((batch, model.answers(*batch.values)) for batch in batches)
        return

    def compute(features: Sequence[Array]) -> list[Array]:
        probabilities, familiarity = model.answers([Block(matrix) for matrix in features])
        return [probabilities, familiarity[:, None]]

    def keys() -> list[bytes]:
        key = model.key()
        return [b"p" + key, b"f" + key]

    columns = Column(len(model.classes), "<f8"), Column(1, "<f8")
    # A plugin that was just trained may hold more than its learned fields, which no key covers.
    answer = Answer(columns, compute, keys if model.is_from_file else None)
    batches = extract_batches(
        model.describer, sources, runtime, "Labelling", answer=answer, digests=True
    )
    with closing(batches):
        for batch in batches:
            probabilities, familiarity = batch.values
            yield batch, Answers(probabilities, familiarity[:, 0])


def stream_predictions(
    model: Model | NamedClasses,
    sources: Sequence[Source],
    paths: Sequence[str],
    runtime: Runtime,
    *,
    all_classes: bool,
) -> Generator[list[Prediction]]:
    """Yield a prediction for each source, under its path, in order, a batch at a time."""
    start = 0
    with closing(stream_answers(model, sources, runtime)) as batches:
        for batch, (rows, familiarity) in batches:
            names = paths[start : start + len(batch)]
            boxes = [record.box for record in batch.records]
            labels = [model.classes[label] for label in rows.argmax(axis=1).tolist()]
            best, shares = rows.max(axis=1).tolist(), rows if all_classes else repeat(None)
            known = [None if isnan(value) else value for value in familiarity.tolist()]
            predictions = list(
                map(Prediction, names, labels, best, repeat(""), shares, known, boxes)
            )
            for row, reason in batch.errors.items():
                predictions[row] = Prediction(names[row], error=str(reason), box=boxes[row])
            yield predictions
            start += len(batch)
