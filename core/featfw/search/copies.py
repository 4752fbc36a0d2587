"""Running a copy detector over the samples of a table of features."""

from collections.abc import Sequence

import numpy as np

from featfw.cache.keys import plugin_key
from featfw.cache.table import CacheTable
from featfw.features.matrix import Matrix
from featfw.features.table import Features
from featfw.interfaces.copies import Copies, CopyDetector, CopySearch
from featfw.samples.table import first_rows
from featfw.support.arrays import Array, connected_components

SKETCH_SIDE = 256
"""The working size of sketches. It is fixed, so that groups do not depend on the pipeline."""


def identical_files(features: Features) -> Array:
    """Return for each row the first with the same bytes. A file that was not read is like none."""
    contents = [digest or row.to_bytes(8) for row, digest in enumerate(features.digests)]
    return first_rows(np.array(contents, "S32"))


def sketches_of(features: Features, detector: CopyDetector) -> Matrix:
    """Return every sample's sketch. If sketches are empty, the photos are read but not decoded."""
    if not detector.length:
        features.fill([], "Reading")
        return np.empty((len(features.samples), 0), np.uint8)
    features.fill([detector], "Reading")
    return features.matrix(detector)


def find_copies(features: Features, detector: CopyDetector, labels: Array | None = None) -> Copies:
    """Search all the rows of `features`. Each group goes by its first row.

    Identical files share a group, whatever the detector says.
    """
    runtime, sketches = features.runtime, sketches_of(features, detector)
    cache = None
    if runtime.cache:
        cache = _PairCache(
            CacheTable(plugin_key(detector, features.rendering), runtime), features.digests
        )
    with (
        features.stopwatch.stage("copies"),
        runtime.progress("Finding copies", len(sketches)) as advance,
        detector.blamed("to find the copies"),
    ):
        copies = detector.find(CopySearch(sketches, labels, runtime.threads, cache, advance))
        groups = np.reshape(copies.groups, len(sketches))
    # A file that could not be read has a blank sketch, which must not make it a copy.
    is_readable = np.isin(np.arange(len(groups)), features.readable(features.samples).origins)
    groups = first_rows(np.where(is_readable, first_rows(groups), -1 - np.arange(len(groups))))
    return copies._replace(groups=joined(groups, identical_files(features)))


def joined(groups: Array, other_groups: Array) -> Array:
    """Return the groups in which rows are together if they are so in either of two groupings."""
    rows = np.arange(len(groups))
    return connected_components(len(rows), np.c_[np.r_[rows, rows], np.r_[groups, other_groups]])


class _PairCache:
    """Keeps a value for a pair of rows under the content of its two photos."""

    def __init__(self, table: CacheTable, digests: Sequence[bytes]) -> None:
        self._table, self._digests = table, digests

    def get(self, pairs: Array) -> Sequence[bytes | None]:
        return self._table.get(self._keys(pairs))

    def put(self, pairs: Array, values: Sequence[bytes]) -> None:
        self._table.put(self._keys(pairs), values)

    def _keys(self, pairs: Array) -> list[bytes]:
        return [self._digests[first] + self._digests[second] for first, second in pairs.tolist()]
