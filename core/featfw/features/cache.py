"""The cache, in terms of batches: which content a file has, and which values that content gave."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from featfw.features.batch import Batch
from featfw.features.store import Store, Table

# So much of a photo's digest and of a column's key make the key of a row. The digest comes first,
# so that a photo's rows share a page of the index.
_DIGEST_BYTES = 16
_KEY_BYTES = 12


class Shelf(NamedTuple):
    """Where the columns of a batch are cached: in which table, and under which key each."""

    table: Table
    keys: Sequence[bytes]


def recall_digests(store: Store, signatures: Sequence[bytes]) -> list[bytes]:
    """Return the digest of each file that has been read before, and b"" for the others."""
    found = store.get("files", [signature for signature in signatures if signature])
    return [found.get(signature, b"") for signature in signatures]


def recall(store: Store, shelf: Shelf, batch: Batch, rows: Sequence[int]) -> None:
    """Fill in what is cached for these rows, whose digests the batch has."""
    columns = [[_row_key(batch.digests[row], key) for row in rows] for key in shelf.keys]
    found = store.get(shelf.table, [key for keys in columns for key in keys])
    for column, (keys, matrix) in enumerate(zip(columns, batch.values, strict=True)):
        hits = {row: found[key] for row, key in zip(rows, keys, strict=True) if key in found}
        if not hits:
            continue
        # A cached row is the values, and then any remarks.
        size = matrix[0].nbytes
        values = np.frombuffer(b"".join([hit[:size] for hit in hits.values()]), matrix.dtype)
        matrix[list(hits)] = values.reshape(len(hits), -1)
        batch.filled[list(hits), column] = True
        for row, hit in hits.items():
            if len(hit) > size:
                batch.remarks[row, column] = hit[size:].decode(errors="surrogatepass").split("\0")


def page_key(shelf: Shelf, signatures: Sequence[bytes]) -> bytes:
    """Return the key under which the answers of just these files are cached as one value.

    An unchanged library is then recalled a page at a time. It is b"" if a file has no signature.
    """
    return hashlib.sha256(b"".join([*shelf.keys, *signatures])).digest() * all(signatures)


def packed(shelf: Shelf, batch: Batch) -> dict[bytes, bytes]:
    """Return the keys and values under which a batch's filled cells are cached."""
    rows = {}
    for row, column in np.argwhere(batch.filled).tolist():
        key = _row_key(batch.digests[row], shelf.keys[column])
        remarks = "\0".join(batch.remarks.get((row, column), ()))
        rows[key] = batch.values[column][row].tobytes() + remarks.encode(errors="surrogatepass")
    return rows


def _row_key(digest: bytes, column_key: bytes) -> bytes:
    return digest[:_DIGEST_BYTES] + column_key[:_KEY_BYTES]
