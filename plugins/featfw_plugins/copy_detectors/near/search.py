"""The whole search: propose pairs, confirm them, and group the photos."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from featfw import Array, PairCache, Sketches, connected_components
from featfw_plugins.copy_detectors.near.alignment import ALIGNMENT
from featfw_plugins.copy_detectors.near.grouping import group
from featfw_plugins.copy_detectors.near.proposals import propose
from featfw_plugins.copy_detectors.near.sketch import SearchSettings
from featfw_plugins.copy_detectors.near.verification import Verifier, is_clean, is_link
from featfw_plugins.copy_detectors.near.warp import IDENTITY

# Progress is reported after the proposals of this many photos have been judged.
_PHOTOS_A_STEP = 1024
# A resized or re-saved copy scores and covers so much, and shifts no mean colour by more levels.
_UNCHANGED_SCORE, _UNCHANGED_COVER, _COLOUR_SHIFT = 0.9, 0.97, 4


class NearGroups(NamedTuple):
    """The groups of near copies in a collection, and the links within them."""

    groups: Array
    """For each row, the first row of its group."""
    pairs: Array
    """L×2 rows that were confirmed as copies. They connect each group, but are not all pairs."""
    scores: Array
    """How well each pair agrees, up to 1."""
    transforms: Array
    """L×2×3, from (x, y, 1) in a pair's first photo to its second. Both are 1 wide and 1 high."""
    unchanged: Array
    """Whether each pair shows the same picture in the same colours, even if mirrored or turned."""


def find_copies(
    sketches: Sketches,
    settings: SearchSettings,
    *,
    jobs: int,
    labels: Array | None = None,
    known: PairCache | None = None,
    advance: Callable[[int], object] | None = None,
) -> NearGroups:
    """Group the photos whose sketches, made with `settings`, show them to be near copies.

    The groups depend neither on `jobs`, nor on `known`, nor on the order of the rows. With
    `labels`, a scene of one class stays together however many variants it has. The numbers given to
    `advance` add up to the number of rows.
    """
    advance = advance or (lambda _: None)
    verifier = Verifier(sketches, settings, jobs, known, lenient=labels is not None)
    count = len(verifier.rows)
    advance(len(sketches) - count)
    proposed = propose(
        verifier.codes, np.arange(count), settings.sortings, settings.proposals, jobs
    )
    links = [np.empty((0, 2), np.int64)]
    for start in range(0, count, _PHOTOS_A_STEP):
        stop = min(start + _PHOTOS_A_STEP, count)
        links.append(
            _confirm(verifier, proposed[slice(*np.searchsorted(proposed[:, 0], [start, stop]))])
        )
        advance(stop - start)
    pairs = _join_cliques(verifier, np.concatenate(links), settings, jobs)
    labels = None if labels is None else labels[verifier.rows]
    return _in_rows(verifier, group(verifier, pairs, verifier.alignments(pairs), labels), pairs)


def _confirm(verifier: Verifier, proposed: Array) -> Array:
    """Return the proposed pairs that are links."""
    return np.asarray(proposed[is_link(verifier.alignments(proposed))])


def _join_cliques(verifier: Verifier, pairs: Array, settings: SearchSettings, jobs: int) -> Array:
    """Return more links: very close copies propose only each other, and so miss further copies.

    Photos with a clean link propose again, outside the set that such links join them to, until no
    sets merge. Sets that belong together at least halve in number with each round.
    """
    count, before = len(verifier.rows), None
    while True:
        sets = connected_components(count, pairs[is_clean(verifier.alignments(pairs))])
        if before is not None and (sets == before).all():
            return pairs
        before = sets
        linked = np.flatnonzero(np.bincount(sets, minlength=count)[sets] > 1)
        proposed = linked[propose(verifier.codes[linked], sets[linked], settings.sortings, 1, jobs)]
        pairs = np.unique(np.concatenate([pairs, _confirm(verifier, proposed)]), axis=0)


def _in_rows(verifier: Verifier, centres: Array, pairs: Array) -> NearGroups:
    """Translate from pictures to rows, linking each repeated sketch to its first row."""
    groups = np.arange(len(verifier.pictures))
    rows = np.flatnonzero(verifier.pictures >= 0)
    pictures = verifier.pictures[rows]
    firsts = np.full(len(centres), len(groups))
    np.minimum.at(firsts, centres, verifier.rows)
    groups[rows] = firsts[centres[pictures]]

    # Grouping compared most pictures with their centres, which may have found further links.
    spokes = np.sort(np.column_stack([centres, np.arange(len(centres))]))
    spokes = _confirm(verifier, spokes[spokes[:, 0] != spokes[:, 1]])
    pairs = np.unique(np.concatenate([pairs, spokes]), axis=0)
    pairs = pairs[centres[pairs[:, 0]] == centres[pairs[:, 1]]]
    repeats = np.column_stack([verifier.rows[pictures], rows])[verifier.rows[pictures] != rows]
    same = np.zeros(len(repeats), ALIGNMENT)
    same["score"], same["covered"], same["transform"] = 1, 1, IDENTITY
    alignments = np.concatenate([verifier.alignments(pairs), same])
    pairs = np.concatenate([verifier.rows[pairs], repeats])
    shifts = abs(np.diff(verifier.colours[pairs], axis=1)).max(axis=(1, 2, 3), initial=0)
    unchanged = (alignments["change"] == 0) & (alignments["score"] >= _UNCHANGED_SCORE)
    unchanged &= (alignments["covered"].min(axis=1) >= _UNCHANGED_COVER) & (shifts <= _COLOUR_SHIFT)
    return NearGroups(groups, pairs, alignments["score"], alignments["transform"], unchanged)
