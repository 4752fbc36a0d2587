"""The interface of a copy detector, with what it is given and what it returns."""

from abc import abstractmethod
from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

import numpy as np

from featfw.interfaces.kinds import Descriptor
from featfw.support.arrays import Array
from featfw.support.runtime import Advance

if TYPE_CHECKING:
    from featfw.images.image_file import ImageFile

_NO_PAIRS = np.empty((0, 2), int)


class Sketches(Protocol):
    """A uint8 matrix with one sketch in each row, which need not be in memory."""

    def __len__(self) -> int: ...

    def __getitem__(self, rows: slice | Array, /) -> Array: ...


class PairCache(Protocol):
    """Some bytes for each of P×2 rows, kept between runs under the two photos' content."""

    def get(self, pairs: Array, /) -> Sequence[bytes | None]:
        """Return the value for each pair, or None where there is none."""

    def put(self, pairs: Array, values: Sequence[bytes], /) -> None:
        """Keep these values."""


class CopySearch(NamedTuple):
    """The photos to search among, and the means to do so. Only `sketches` has to be used.

    Attributes:
        labels: Each photo's class, if copies are sought in order to keep them out of a test.
        jobs: The number of threads to use.
        cache: A place for what is slow to learn about a pair.
        advance: Moves the progress bar on by so many photos.
    """

    sketches: Sketches
    labels: Array | None = None
    jobs: int = 1
    cache: PairCache | None = None
    advance: Advance = lambda _: None


class Copies(NamedTuple):
    """What a detector has found.

    Attributes:
        groups: For each row, a number that it shares with its copies alone.
        links: L×2 rows that were confirmed as copies, the closest first. Reports show those.
        unchanged: Those links that show one picture, so that two labels would be a conflict.
    """

    groups: Array
    links: Array = _NO_PAIRS
    unchanged: Array = _NO_PAIRS


class Relation(StrEnum):
    """How a photo relates to the best of its group."""

    BEST = "best"
    IDENTICAL = "identical file"
    SAME_PICTURE = "same picture"
    EDITED = "edited or cropped"
    ANOTHER_SHOT = "another shot of the scene"


class Finding(NamedTuple):
    """The position of the best among a photo's true copies, how it relates to that one, and why."""

    best: int
    relation: str
    reason: str = ""


class CopyDetector(Descriptor):
    """Groups the copies among some photos. It describes each by a *sketch* of bytes."""

    kind = "copy-detector"
    value_type = np.uint8
    takes_a_guess = True

    @property
    @abstractmethod
    def sketch_length(self) -> int:
        """The number of bytes that `describe` returns; a class attribute will do."""

    @abstractmethod
    def find(self, search: CopySearch) -> Copies:
        """Group the photos. The groups must depend neither on `jobs` nor on the order of rows."""

    def names(self) -> Sequence[str]:
        return [f"byte{position}" for position in range(self.sketch_length)]

    def for_duplicates(self) -> Self:
        """Return the detector that `featfw duplicates` uses, which may try harder."""
        return self

    def examine(self, files: Sequence[ImageFile], sketches: Array) -> list[Finding]:
        """Return a finding for each of a group's distinct files, which come oldest first.

        Whatever is called `SAME_PICTURE` may be deleted, so the default calls nothing that.
        """
        other = Finding(0, Relation.EDITED, "not compared in its pixels")
        return [Finding(0, Relation.BEST), *[other] * (len(files) - 1)]
