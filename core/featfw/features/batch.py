"""The values of a few photos: the unit in which features are computed, cached and passed on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from featfw.features.record import Record
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError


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
    """A row for each record.

    Attributes:
        values: A matrix for each column.
        filled: For each row and column, whether its values are there.
        errors: Why a photo could not be read, by row.
        remarks: What the descriptors noted, by row and column.
    """

    records: list[Record]
    values: list[Array]
    filled: Array
    errors: dict[int, UnreadableImageError]
    remarks: dict[tuple[int, int], list[str]]

    @classmethod
    def empty(cls, records: list[Record], columns: Sequence[Column]) -> Batch:
        """Return a batch of which nothing is known yet."""
        values = [np.zeros((len(records), column.length), column.dtype) for column in columns]
        return cls(records, values, np.zeros((len(records), len(columns)), bool), {}, {})

    def __len__(self) -> int:
        return len(self.records)

    @property
    def unfinished(self) -> list[int]:
        """The rows that have no error, and either lack some values or have not been identified."""
        is_full = self.filled.all(axis=1).tolist()
        return [
            row
            for row, record in enumerate(self.records)
            if not (is_full[row] and record.is_identified) and row not in self.errors
        ]

    def fail(self, row: int, error: UnreadableImageError) -> None:
        """Give a row an error, without the traceback that would keep its picture in memory."""
        self.errors[row] = type(error)(str(error))

    def forget(self, rows: Sequence[int]) -> None:
        """Empty these rows."""
        self.filled[rows] = False
        for cell in [cell for cell in self.remarks if cell[0] in rows]:
            del self.remarks[cell]

    def paste(self, rows: Sequence[int], other: Batch) -> None:
        """Take all that another batch knows. Its records are those in these rows here."""
        places = np.array(rows, int)
        for column, values in enumerate(other.values):
            known = other.filled[:, column]
            self.values[column][places[known]] = values[known]
        self.filled[places] |= other.filled
        self.errors.update({rows[row]: error for row, error in other.errors.items()})
        self.remarks.update({(rows[r], c): texts for (r, c), texts in other.remarks.items()})
