"""From files to groups of copies, with what a person needs to choose among them."""

import json
import logging
import os
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from featfw.cache.keys import plugin_key
from featfw.cache.table import CacheTable
from featfw.features.table import Features
from featfw.images.geometry import Size
from featfw.images.image_file import ImageFile
from featfw.images.rendering import Rendering
from featfw.interfaces.copies import CopyDetector, Finding, Relation
from featfw.samples.folders.walk import file_identity
from featfw.samples.table import LeftOut, Samples
from featfw.search.copies import SKETCH_SIDE, find_copies, sketches_of
from featfw.support.errors import UnreadableImageError
from featfw.support.runtime import Runtime

log = logging.getLogger("featfw")


class Copy(NamedTuple):
    """One photo of a group, how it relates to the group's best, and its sizes.

    `digest` stands for its content. `reason` says why it is the best, or why it is not.
    """

    path: str
    relation: str
    width: int
    height: int
    file_size: int
    digest: bytes
    reason: str

    @property
    def is_spare(self) -> bool:
        """Whether nothing is lost with this file, as long as the group's best is kept."""
        return self.relation in (Relation.IDENTICAL, Relation.SAME_PICTURE)


class Duplicates(NamedTuple):
    """The groups, each with its best photo first, and how many photos were compared."""

    groups: list[list[Copy]]
    photos: int
    skipped: list[LeftOut]


class _File(NamedTuple):
    """They sort oldest first, and then by the shorter name, as `a.jpg` is beside `a (1).jpg`."""

    modified: int
    name_length: int
    path: str
    size: int
    digest: bytes
    row: int


def find_duplicates(
    paths: list[str], detector: CopyDetector, runtime: Runtime, rendering: Rendering | None = None
) -> Duplicates:
    """Group the photos that have a copy, and choose the best of each group."""
    samples = Samples.of(_each_file_once(paths))
    features = Features(samples, SKETCH_SIDE, runtime, rendering=rendering)
    groups, sketches = find_copies(features, detector).groups, sketches_of(features, detector)
    readable = features.readable(samples).origins

    members: dict[int, list[_File]] = {}
    for row in readable[np.bincount(groups)[groups[readable]] > 1].tolist():
        with suppress(OSError):  # It may have been removed since it was read.
            path, digest = samples.name(row), features.digests[row]
            status = os.stat(path)  # noqa: PTH116 (no Path object per image)
            file = _File(int(status.st_mtime), len(path), path, status.st_size, digest, row)
            members.setdefault(groups[row], []).append(file)
    candidates = [_by_content(files) for _, files in sorted(members.items())]

    def examined(position: int) -> bytes:
        firsts = [first for first, *_ in candidates[position]]
        files = [ImageFile(file.path, file.digest, features.rendering) for file in firsts]
        try:
            with detector.blamed("to examine a group of copies"):
                findings = detector.examine(
                    files, sketches[np.array([file.row for file in firsts])]
                )
            return json.dumps([findings, [file.facts.size for file in files]]).encode()
        except UnreadableImageError as error:
            log.warning("Left out the group of %s: %s.", firsts[0].path, error)
            return b""

    detector.import_libraries()
    contents = [b"".join(first.digest for first, *_ in group) for group in candidates]
    results = CacheTable(plugin_key(detector, rendering) + b"findings", runtime).get_or_compute(
        contents, examined, "Comparing"
    )
    found = [
        copies
        for group, result in zip(candidates, results, strict=True)
        if result
        for copies in _rows(group, *json.loads(result))
    ]
    return Duplicates(found, len(readable), features.skipped)


def _each_file_once(paths: list[str]) -> list[str]:
    """Drop the second names of a file, or deleting a supposed copy could delete the photo."""
    names: dict[object, str] = {}
    for path in sorted(paths, key=os.path.islink):  # A file's own name comes before a link to it.
        names.setdefault(file_identity(path), path)
    kept = set(names.values())
    return [path for path in dict.fromkeys(paths) if path in kept]


def _by_content(files: list[_File]) -> list[list[_File]]:
    """Gather the files that have the same bytes, so that only the first of them is examined."""
    alike: dict[bytes, list[_File]] = {}
    for file in sorted(files):
        alike.setdefault(file.digest, []).append(file)
    return list(alike.values())


def _rows(group: list[list[_File]], findings: list[Finding], sizes: list[Size]) -> list[list[Copy]]:
    """Return the copies around each best photo: that one, its identical files, and the rest."""
    parts: dict[int, list[Copy]] = {}
    for position, (best, relation, reason) in enumerate(findings):
        width, height = sizes[position]
        copies = [
            Copy(file.path, relation, width, height, file.size, file.digest, reason)
            for file in group[position]
        ]
        if position == best:
            first, *twins = copies
            copies = [first._replace(reason=reason or "oldest, or with the shortest name")]
            copies += [
                twin._replace(relation=Relation.IDENTICAL.value, reason="") for twin in twins
            ]
        parts.setdefault(best, []).extend(copies)
    return [sorted(copies, key=_order) for copies in parts.values() if len(copies) > 1]


def _order(copy: Copy) -> tuple[bool, bool, int, str]:
    is_best, is_identical = copy.relation == Relation.BEST, copy.relation == Relation.IDENTICAL
    return not is_best, not is_identical, -copy.width * copy.height, copy.path
