"""The array type of every signature, and a few things that several layers do with arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
"""Shapes and element types are in the docstrings."""


def squared_distances(left: Array, right: Array, right_norms: Array | None = None) -> Array:
    """Return the squared distance from each row of `left` to each row of `right`.

    Centre both on the same point first, or a large offset swamps float32's precision. Pass the
    squared lengths of `right`'s rows if they are at hand.
    """
    distances = left @ right.T
    distances *= -2
    distances += np.einsum("ij,ij->i", left, left)[:, None]
    distances += np.einsum("ij,ij->i", right, right) if right_norms is None else right_norms
    return np.asarray(np.maximum(distances, 0, out=distances))


def read_only(array: Array) -> Array:
    """Return a view that nothing can write through."""
    protected = array.view()
    protected.flags.writeable = False
    return protected


def unit_rows(rows: Array) -> Array:
    """Return each row divided by its length. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.asarray(rows / np.where(lengths, lengths, 1)[:, None])


def pieces(count: int, size: int) -> list[slice]:
    """Cut `count` rows into slices of `size`. A fixed size makes rounding the same for any jobs."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def connected_components(count: int, pairs: Array) -> Array:
    """Return for each of `count` items the lowest item that a path of pairs joins it to."""
    lowest = np.arange(count)
    while True:
        ends = lowest[pairs]
        if (ends[:, 0] == ends[:, 1]).all():
            return lowest
        np.minimum.at(lowest, ends.max(axis=1), ends.min(axis=1))
        while (lowest != lowest[lowest]).any():
            lowest = lowest[lowest]
