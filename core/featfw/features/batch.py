"""The values of a few photos: the unit in which features are computed, cached and passed on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featfw.support.arrays import Array


class Column(NamedTuple):
    """What one descriptor, or one model, gives for each photo: so many values of one type."""

    length: int
    dtype: str = "<f4"

    @property
    def row_bytes(self) -> int:
        """The size of one photo's values."""
        return self.length * np.dtype(self.dtype).itemsize


@dataclass(frozen=True)
class Batch:
    """A row for each photo. A row is finished once every column is filled, or it has an error.

    Attributes:
        values: A matrix for each column.
        filled: For each row and column, whether its values are there.
        digests: The digest of each photo's content, where one was needed and it could be read.
        errors: Why a photo could not be read, by row.
        remarks: What the descriptors noted, by row and column.
    """

    values: list[Array]
    filled: Array
    digests: list[bytes]
    errors: dict[int, str]
    remarks: dict[tuple[int, int], list[str]]

    @classmethod
    def empty(cls, rows: int, columns: Sequence[Column]) -> Batch:
        """Return a batch of which nothing is known yet."""
        values = [np.zeros((rows, column.length), column.dtype) for column in columns]
        return cls(values, np.zeros((rows, len(columns)), bool), [b""] * rows, {}, {})

    def __len__(self) -> int:
        return len(self.digests)

    @property
    def unfinished(self) -> list[int]:
        """The rows that have no error and lack some values."""
        rows = np.flatnonzero(~self.filled.all(axis=1)).tolist()
        return [row for row in rows if row not in self.errors]

    def paste(self, rows: Sequence[int], other: Batch) -> None:
        """Take all that another batch knows. Its photos are those in these rows here."""
        places = np.array(rows, int)
        for column, values in enumerate(other.values):
            known = other.filled[:, column]
            self.values[column][places[known]] = values[known]
        self.filled[places] |= other.filled
        for row, digest in zip(rows, other.digests, strict=True):
            self.digests[row] = digest
        self.errors.update({rows[row]: error for row, error in other.errors.items()})
        self.remarks.update({(rows[r], c): texts for (r, c), texts in other.remarks.items()})
