"""The interface of a distance."""

from abc import ABC, abstractmethod
from typing import ClassVar

from featfw.support.arrays import Array


class Distance(ABC):
    """Compares the values of photos. Only `between` has to be defined.

    A search passes each photo's values through `stored`, and caches the result. It calls `fitted`
    once, makes `points` of every photo once, and calls `between` for each query. Every method takes
    matrices with a row for each photo, and treats each row on its own.
    """

    obeys_triangle: ClassVar[bool] = True
    """Whether going by way of a third photo is never shorter."""

    def stored(self, values: Array) -> Array:
        """Return what has to be kept of float32 values, in any plain type."""
        return values

    def fitted(self, sample: Array) -> Distance:
        """Return the distance for a library, given the stored values of some of its photos."""
        return self

    def points(self, stored: Array) -> Array:
        """Return stored values in the form that `between` takes."""
        return stored

    @abstractmethod
    def between(self, queries: Array, points: Array) -> Array:
        """Return the distance from each query, in a row, to each point, in a column."""
