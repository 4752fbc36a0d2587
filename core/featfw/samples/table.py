"""The table of photos that every command starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from featfw.images.decode import name_of
from featfw.images.region import Region, Source, picture_of
from featfw.samples.folders.names import class_key
from featfw.support.arrays import Array

NO_LABEL = -1


class LeftOut(NamedTuple):
    """A file that took no part, and why."""

    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class OtherCells:
    """The cells of a table's row that featfw only carries along, as one text to save memory."""

    headings: tuple[str, ...]
    joined: str

    @classmethod
    def of(cls, headings: tuple[str, ...], cells: Sequence[str]) -> OtherCells:
        """Return them for cells without a null character."""
        return cls(headings, "\0".join(cells))

    @property
    def by_heading(self) -> dict[str, str]:
        """Each cell under its heading."""
        return dict(zip(self.headings, self.joined.split("\0"), strict=False))


@dataclass(frozen=True)
class Samples:
    """One row for each photo. Make it with `of`.

    Attributes:
        sources: Each photo, as a path or in any other form; or each region.
        classes: The names that the labels stand for.
        labels: Each photo's position in `classes`, or `NO_LABEL`.
        groups: For each photo, the first row of those that no split may part it from.
        tested: Whether each photo is in the test part, and not in the training part.
        weights: How much each photo counts within its class.
        origins: Each photo's row in the table that `of` made, and so in that table's `Features`.
        declared: The name of each photo's group, such as a site, if the user gave any.
        other_cells: For each photo, the `OtherCells` of its row in a table, or None.
        left_out: Files that were found, but are not in the table.
    """

    sources: Sequence[Source]
    classes: list[Any]
    labels: Array
    groups: Array
    tested: Array
    weights: Array
    origins: Array
    declared: Array | None
    other_cells: Array
    left_out: list[LeftOut]

    @classmethod
    def of(
        cls,
        sources: Sequence[Source],
        classes: Sequence[Any] = (),
        labels: ArrayLike = NO_LABEL,
        *,
        tested: ArrayLike = False,
        weights: ArrayLike = 1.0,
        declared: Sequence[str] | None = None,
        other_cells: Sequence[OtherCells | None] | None = None,
        left_out: Sequence[LeftOut] = (),
    ) -> Samples:
        """Return a table. One value fills its column, and a photo with no group name is alone."""
        rows = np.arange(len(sources))
        labels, tested = np.full(len(rows), labels, int), np.full(len(rows), tested, bool)
        weights = np.full(len(rows), weights, float)
        groups, names = rows, None
        if declared is not None:
            names = np.array(declared, object)
            firsts: dict[str | int, int] = {}
            keys = (class_key(name) or row for row, name in enumerate(declared))
            groups = np.array([firsts.setdefault(key, row) for row, key in enumerate(keys)], int)
        cells = np.full(len(rows), other_cells, object)
        return cls(
            sources, list(classes), labels, groups, tested, weights, rows, names, cells, [*left_out]
        )

    @classmethod
    def joined(cls, *parts: Samples) -> Samples:
        """Return a new table of the rows of some tables that have the same classes."""
        declared = [part.declared for part in parts if part.declared is not None]
        return cls.of(
            [source for part in parts for source in part.sources],
            parts[0].classes,
            np.concatenate([part.labels for part in parts]),
            tested=np.concatenate([part.tested for part in parts]),
            declared=np.concatenate(declared).tolist() if declared else None,
            other_cells=[cells for part in parts for cells in part.other_cells],
            left_out=list(dict.fromkeys(file for part in parts for file in part.left_out)),
        )

    def __len__(self) -> int:
        return len(self.sources)

    @property
    def training(self) -> Samples:
        """The training part."""
        return self.take(~self.tested)

    @property
    def test(self) -> Samples:
        """The test part."""
        return self.take(self.tested)

    @cached_property
    def has_regions(self) -> bool:
        """Whether any sample is a region."""
        return any(isinstance(source, Region) for source in self.sources)

    @property
    def noun(self) -> str:
        """What messages call a sample."""
        return "region" if self.has_regions else "image"

    def name(self, row: int) -> str:
        """Return a photo's path, or its position in words."""
        return name_of(picture_of(self.sources[row])) or f"image {self.origins[row]}"

    def take(self, rows: Array) -> Samples:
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
            declared=None if self.declared is None else self.declared[rows],
            other_cells=self.other_cells[rows],
        )

    def without_empty_classes(self) -> Samples:
        """Return the table without the classes that no sample has."""
        used = np.unique(self.labels[self.labels != NO_LABEL])
        labels = np.where(self.labels == NO_LABEL, NO_LABEL, np.searchsorted(used, self.labels))
        return replace(self, classes=[self.classes[label] for label in used], labels=labels)

    def with_classes(self, known: Sequence[object]) -> Samples:
        """Return the table with these classes, however spelled, and then any others."""
        classes = list(map(str, known))
        numbers = {class_key(name): label for label, name in enumerate(classes)}
        labels = self.labels.copy()
        for label in np.unique(self.labels[self.labels != NO_LABEL]):
            name = self.classes[label]
            if (key := class_key(name)) not in numbers:
                numbers[key] = len(classes)
                classes.append(name)
            # A model may have classes that differ only in case.
            labels[self.labels == label] = classes.index(name) if name in classes else numbers[key]
        return replace(self, classes=classes, labels=labels)


def first_rows(values: ArrayLike) -> Array:
    """Return for each row the first row that has the same value."""
    _, firsts, inverse = np.unique(values, return_index=True, return_inverse=True)
    return np.asarray(firsts[inverse])
