"""Which regions decide a photo's label, by occlusion sensitivity (Zeiler and Fergus 2014).

A window of 2×2 cells of a grid takes the photo's mean colour, in each of its places. A cell's
weight is how far the log-odds of the label fall, on average over the windows that hide it.
"""

from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from featfw.images.image import Image
from featfw.images.region import Region
from featfw.images.rendering import Rendering
from featfw.learning.model import Answers, Model
from featfw.learning.prediction import stream_answers
from featfw.support.arrays import Array
from featfw.support.runtime import Runtime

GRID, WINDOW = 8, 2

_BYTES_AT_ONCE = 200 * 10**6
_PLACES = list(np.ndindex(GRID - WINDOW + 1, GRID - WINDOW + 1))


class Evidence(NamedTuple):
    """A model's answer for a photo, and each cell's weight. A positive one is for the label."""

    label: object
    probability: float
    familiarity: float | None
    weights: Array


def weigh_regions(model: Model, image: Image, runtime: Runtime) -> Evidence:
    """Label an image that has the size that the model needs, whole and with each window covered."""
    if model.rendering.range or not image.has_pixels:
        values = image.samples
    else:
        values, model = image.pixels, replace(model, rendering=Rendering())
    color, found = values.mean(axis=(0, 1)), []
    color = color if values.dtype.kind == "f" else color.round()
    mask = image.mask if image.is_masked else None
    pictures = chain([values], (_covered(values, place, color) for place in _PLACES))
    while some := list(islice(pictures, max(1, _BYTES_AT_ONCE // values.nbytes))):
        sources = [each if mask is None else Region.of(each, mask) for each in some]
        found += [answers for _, answers in stream_answers(model, sources, runtime)]
    probabilities, (familiarity, *_) = Answers.joined(found, len(model.classes))
    label = int(probabilities[0].argmax())
    # The other classes are added up, since 1 − p rounds to 0 where the model is sure.
    chances = probabilities[:, label], np.delete(probabilities, label, axis=1).sum(axis=1)
    own, others = (np.log(np.maximum(chance, 1e-300)) for chance in chances)
    whole, *covered = own - others
    falls, counts = np.zeros((GRID, GRID)), np.zeros((GRID, GRID))
    for (row, column), log_odds in zip(_PLACES, covered, strict=True):
        falls[row : row + WINDOW, column : column + WINDOW] += whole - log_odds
        counts[row : row + WINDOW, column : column + WINDOW] += 1
    known = None if np.isnan(familiarity) else float(familiarity)
    return Evidence(model.classes[label], float(probabilities[0, label]), known, falls / counts)


def _covered(pixels: Array, place: tuple[int, ...], color: Array) -> Array:
    (height, width, _), (row, column), covered = pixels.shape, place, pixels.copy()
    rows = slice(row * height // GRID, (row + WINDOW) * height // GRID)
    covered[rows, column * width // GRID : (column + WINDOW) * width // GRID] = color
    return covered
