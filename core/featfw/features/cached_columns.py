"""Some columns of the cache, in terms of batches."""

from collections.abc import Callable, Sequence

import numpy as np

from featfw.cache.store import Store, Table
from featfw.features.batch import Batch, Column
from featfw.features.record import Record
from featfw.support.arrays import Array

# So much of a column's key goes into that of a cell. The record's key comes first, so that the
# cells of one photo share a page of the index.
_KEY_BYTES = 12


class CachedColumns:
    """Columns whose cells are kept in a table of the store.

    `keys` returns a digest for each column, of all else that its values depend on. Without it, or
    without an open store, nothing is cached.
    """

    def __init__(
        self,
        store: Store,
        table: Table,
        columns: Sequence[Column],
        keys: Callable[[], Sequence[bytes]] | None,
    ) -> None:
        self._store, self._table, self._columns = store, table, columns
        self._keys = [key[:_KEY_BYTES] for key in keys()] if keys and store.is_open else []

    def get_or_compute(
        self, records: list[Record], compute: Callable[[list[Record], Array], Batch]
    ) -> Batch:
        """Look up, compute and store. `compute` is given records, and which cells they lack."""
        batch = self.get(records)
        if rows := batch.unfinished:
            computed = compute([records[row] for row in rows], ~batch.filled[rows])
            self._put(computed)
            batch.paste(rows, computed)
        return batch

    def get(self, records: list[Record]) -> Batch:
        """Return a batch with whatever is cached for the records that have been identified."""
        batch = Batch.empty(records, self._columns)
        if not self._keys:
            return batch
        known = {row: record.key for row, record in enumerate(records) if record.is_identified}
        found = self._store.get(
            self._table, [own + key for own in known.values() for key in self._keys]
        )
        for column, (key, matrix) in enumerate(zip(self._keys, batch.values, strict=True)):
            cells = {row: found[own + key] for row, own in known.items() if own + key in found}
            # A cell is the values, and then any remarks.
            size = self._columns[column].row_bytes
            values = np.frombuffer(b"".join([cell[:size] for cell in cells.values()]), matrix.dtype)
            matrix[list(cells)] = values.reshape(len(cells), matrix.shape[1])
            batch.filled[list(cells), column] = True
            for row, cell in cells.items():
                if remarks := cell[size:]:
                    batch.remarks[row, column] = remarks.decode(errors="surrogatepass").split("\0")
        return batch

    def _put(self, batch: Batch) -> None:
        if not self._keys:
            return
        cells = {}
        for row, column in np.argwhere(batch.filled).tolist():
            remarks = "\0".join(batch.remarks.get((row, column), ())).encode(errors="surrogatepass")
            key = batch.records[row].key + self._keys[column]
            cells[key] = batch.values[column][row].tobytes() + remarks
        self._store.put(self._table, cells)
