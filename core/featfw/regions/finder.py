"""What all the sources of regions have in common."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from featfw.features.record import Record
from featfw.images.geometry import Header
from featfw.images.regions import Regions


class Marks(NamedTuple):
    """The regions of one picture.

    Attributes:
        labels: Each region's class, or "" if it has its picture's. None means "" for all.
        notes: What the user should know. The same note from many pictures is said once.
    """

    regions: Regions
    labels: Sequence[str] | None = None
    notes: Sequence[str] = ()


class NoRegionsError(Exception):
    """The reason why a picture is skipped."""


class Finder(Protocol):
    """A source of regions. Several threads call it.

    Attributes:
        remedy: What to say if the pictures have no regions.
        needs_most: Whether it is a mistake if most pictures have none, and not only if all have.
    """

    remedy: str
    needs_most: bool

    def marks(self, row: int, picture: Record, header: Header) -> Marks:
        """Return the regions of the picture in this row, or raise `NoRegionsError`."""
