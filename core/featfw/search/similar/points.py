"""Turning a library's photos into points, in one pass and in bounded memory."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import NamedTuple

import numpy as np

from featfw.features.batch import Column
from featfw.features.extraction import extract_batches
from featfw.features.matrix import Matrix, new_matrices
from featfw.features.table import skip
from featfw.images.decode import ImageLike, name_of
from featfw.samples.table import LeftOut
from featfw.search.similar.measure import Measure, SearchDescriptors
from featfw.support.arrays import Array
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime

MEMORY_BYTES = 600 * 10**6
"""Points stay in memory up to this size, and otherwise lie on disk."""

SAMPLE_ROWS = 1024


class Points(NamedTuple):
    """A row for each readable photo.

    Attributes:
        positions: Where each row's photo stands among those that were listed.
        matrices: The points, for each descriptor. Any further rows are unused.
        skipped: The photos that could not be read.
    """

    positions: Array
    matrices: Sequence[Matrix]
    measure: Measure
    skipped: list[LeftOut]


def make_points(paths: Sequence[str], searched_by: SearchDescriptors, runtime: Runtime) -> Points:
    """Describe the photos, through the cache."""
    # The measure is fitted to the first photos, so an even sample goes first.
    step = -(-len(paths) // SAMPLE_ROWS)
    order = np.argsort(np.arange(len(paths)) % step > 0, kind="stable")
    skipped: dict[int, LeftOut] = {}
    with closing(stored_values([paths[i] for i in order], searched_by, runtime, skipped)) as stored:
        if not (first := _take_rows(stored, SAMPLE_ROWS)):
            raise UsageError("None of the photos to search can be read.")
        sample = [np.concatenate(rows)[:SAMPLE_ROWS] for rows in zip(*first, strict=True)]
        measure = Measure(searched_by, sample)
        trial = measure.points([rows[:1] for rows in sample])
        columns = [Column(points.shape[1], points.dtype.str) for points in trial]
        matrices, start = new_matrices(len(paths), columns, MEMORY_BYTES), 0
        for points in map(measure.points, chain(first, stored)):
            for matrix, rows in zip(matrices, points, strict=True):
                matrix[start : start + len(rows)] = rows
            start += len(points[0])
    return Points(np.delete(order, list(skipped)), matrices, measure, [*skipped.values()])


def stored_values(
    photos: Sequence[ImageLike],
    searched_by: SearchDescriptors,
    runtime: Runtime,
    skipped: dict[int, LeftOut],
    label: str = "Describing",
) -> Generator[list[Array]]:
    """Yield the stored values of the readable photos. The others go in `skipped`, by position."""
    start = 0
    with closing(extract_batches(searched_by.describer, photos, runtime, label)) as batches:
        for batch in batches:
            for row, error in sorted(batch.errors.items()):
                skipped[start + row] = skip(name_of(photos[start + row]), str(error))
            start += len(batch)
            if len(batch.errors) < len(batch):
                yield [np.delete(values, list(batch.errors), axis=0) for values in batch.values]


def _take_rows(stored: Iterator[list[Array]], count: int) -> list[list[Array]]:
    """Return batches until they have `count` rows, or there are no more."""
    taken = []
    while count > 0 and (batch := next(stored, None)):
        taken.append(batch)
        count -= len(batch[0])
    return taken
