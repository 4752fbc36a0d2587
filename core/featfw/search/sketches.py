"""Sketches as a column of features, and the groups of copies that follow from them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np

from featfw.features.describer import ByteDescriptor
from featfw.features.keys import plugin_key
from featfw.features.notes import Notes
from featfw.features.table import Features
from featfw.images.image import Image
from featfw.samples.table import first_rows
from featfw.search.copies import QUICK, THOROUGH, Copies, Effort, find_copies
from featfw.search.copies.grouping import components
from featfw.support.arrays import Array

SKETCH_SIDE = 256
"""The working size of sketches. It is fixed, so that groups do not depend on the pipeline."""


class Sketcher(ByteDescriptor):
    """Gives each photo's sketch, so that it shares the decoding and the cache with descriptors."""

    effort_name: Literal["quick", "thorough"] = "quick"

    @property
    def effort(self) -> Effort:
        """How hard to look for copies."""
        return QUICK if self.effort_name == "quick" else THOROUGH

    @cached_property
    def length(self) -> int:
        return self.effort.length

    def describe(self, image: Image) -> Array:
        return self.effort.sketch(image)


def identical_files(features: Features) -> Array:
    """Return for each row the first with the same bytes. A file that was not read is like none."""
    contents = [digest or row.to_bytes(8) for row, digest in enumerate(features.digests)]
    return first_rows(np.array(contents, "S32"))


def near_copies(features: Features, sketcher: Sketcher, labels: Array | None = None) -> Copies:
    """Search all the rows of `features`. Identical files share a group even if they are blank."""
    features.fill([sketcher], "Reading")
    runtime, sketches = features.runtime, features.matrix(sketcher)
    known = _Verdicts(Notes(plugin_key(sketcher), runtime), features) if runtime.cache else None
    with (
        features.stopwatch.stage("copies"),
        runtime.progress("Finding copies", len(sketches)) as advance,
    ):
        copies = find_copies(
            sketches,
            sketcher.effort,
            jobs=runtime.threads,
            labels=labels,
            known=known,
            advance=advance,
        )
    return copies._replace(groups=joined(copies.groups, identical_files(features)))


def joined(groups: Array, other_groups: Array) -> Array:
    """Return the groups in which rows are together if they are so in either of two groupings."""
    rows = np.arange(len(groups))
    return components(len(rows), np.c_[np.r_[rows, rows], np.r_[groups, other_groups]])


class _Verdicts:
    """Keeps the verdict on a pair of rows under the content of its two photos."""

    def __init__(self, notes: Notes, features: Features) -> None:
        self._notes, self._digests = notes, features.digests

    def get(self, pairs: Array) -> Sequence[bytes | None]:
        return self._notes.get(self._subjects(pairs))

    def put(self, pairs: Array, verdicts: Sequence[bytes]) -> None:
        self._notes.put(self._subjects(pairs), verdicts)

    def _subjects(self, pairs: Array) -> list[bytes]:
        return [self._digests[first] + self._digests[second] for first, second in pairs.tolist()]
