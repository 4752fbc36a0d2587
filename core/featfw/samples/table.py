"""The table of photos that every command starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from featfw.images.decode import ImageLike, name_of
from featfw.support.arrays import Array

NO_LABEL = -1


class LeftOut(NamedTuple):
    """A file that took no part, and why."""

    path: str
    reason: str


@dataclass(frozen=True)
class Samples:
    """One row for each photo. Make it with `of`.

    Attributes:
        sources: Each photo, as a path or in any other form.
        classes: The names that the labels stand for.
        labels: Each photo's position in `classes`, or `NO_LABEL`.
        groups: For each photo, the first row of those that no split may part it from.
        tested: Whether each photo is in the test part, and not in the training part.
        weights: How much each photo counts within its class.
        origins: Each photo's row in the table that `of` made, and so in that table's `Features`.
        left_out: Files that were found, but are not in the table.
    """

    sources: Sequence[ImageLike]
    classes: list[Any]
    labels: Array
    groups: Array
    tested: Array
    weights: Array
    origins: Array
    left_out: list[LeftOut]

    @classmethod
    def of(
        cls,
        sources: Sequence[ImageLike],
        classes: Sequence[Any] = (),
        labels: ArrayLike = NO_LABEL,
        *,
        tested: ArrayLike = False,
        weights: ArrayLike = 1.0,
        left_out: Sequence[LeftOut] = (),
    ) -> "Samples":
        """Return a table in which each photo is a group of its own. One value fills its column."""
        rows = np.arange(len(sources))
        labels, tested = np.full(len(rows), labels, int), np.full(len(rows), tested, bool)
        weights = np.full(len(rows), weights, float)
        return cls(sources, list(classes), labels, rows, tested, weights, rows, list(left_out))

    def __len__(self) -> int:
        return len(self.sources)

    @property
    def training(self) -> "Samples":
        """The training part."""
        return self.take(~self.tested)

    @property
    def test(self) -> "Samples":
        """The test part."""
        return self.take(self.tested)

    def name(self, row: int) -> str:
        """Return a photo's path, or its position in words."""
        return name_of(self.sources[row]) or f"image {self.origins[row]}"

    def take(self, rows: Array) -> "Samples":
        """Return the table of some rows, which are given by their numbers or by a mask."""
        rows = np.arange(len(self))[rows]
        return replace(
            self,
            sources=[self.sources[row] for row in rows.tolist()],
            labels=self.labels[rows],
            groups=first_rows(self.groups[rows]),
            tested=self.tested[rows],
            weights=self.weights[rows],
            origins=self.origins[rows],
        )


def first_rows(values: ArrayLike) -> Array:
    """Return for each row the first row that has the same value."""
    _, firsts, inverse = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(firsts[inverse])
