"""From links between pictures to groups, without following a chain through a whole time-lapse.

1. Gather *variants*. Take the best linked picture as a centre, and spread from it along clean
   links, accepting only pictures that are also clean copies of the centre itself. Repeat with the
   pictures that are left.
2. Variants that are linked show one *scene* with something changed. A few of them are a burst, or
   edited copies. Many are different subjects before a *backdrop*, unless most differ by captions.
   Where there are labels, a scene of one class is no backdrop either: it would give the class away.
3. Gather the variants in the same way, comparing their centres. Any link will do, except before a
   backdrop: there the change must be much smaller than is usual between two of its subjects.

Steps 1 and 3 end by adopting *stragglers*: a small group joins a larger one that it is linked to,
even if it is too far from that group's centre.
"""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from featfw import Array, connected_components
from featfw_plugins.copy_detectors.near.verification import (
    Verifier,
    is_clean,
    is_clean_beside_captions,
    is_link,
)
from featfw_plugins.copy_detectors.near.warp import IDENTITY

# A scene with more variants is a backdrop. Few bursts have more frames that differ visibly.
_MOST_VARIANTS = 8
# Yet it is not, if one variant has this share of its pictures: among very many copies of a photo,
# some are always damaged enough to look changed.
_DOMINANT_SHARE = 0.8
# Nor is it, if this share of the links between its variants differ by a caption only.
_MOSTLY_CAPTIONS = 0.6
# A scene is of several classes if two of its pictures, and this share, are not of its main one.
_OTHER_CLASSES = 0.05
# Two pictures lie in place if no entry of their transform is further from the identity's.
_IN_PLACE = 0.02
# Two subjects side by side can pass for a caption. So before a backdrop, captions are believed only
# if they explain less than this share of all its links.
_RARELY_CAPTIONS = 0.05
# A subject that moved a little changes less than this share of what another subject does.
_SMALL_CHANGE = 0.2
# A straggler has at most this many pictures, plus this share of the group that it joins. Larger
# groups are stretches of a pan.
_STRAGGLER_SIZE, _STRAGGLER_SHARE = 3, 0.2


def group(verifier: Verifier, pairs: Array, alignments: Array, labels: Array | None) -> Array:
    """Return the centre of each picture's group, given the links, their alignments and labels."""
    count = len(verifier.rows)
    best_first = np.argsort(-alignments["score"], kind="stable")
    pairs, alignments = pairs[best_first], alignments[best_first]
    clean = is_clean(alignments)
    variants = _gather(
        verifier, pairs[clean], alignments[clean], np.ones(count), lambda _, found: is_clean(found)
    )
    sizes = np.bincount(variants, minlength=count)

    scenes = connected_components(count, pairs)
    across = variants[pairs[:, 0]] != variants[pairs[:, 1]]

    def in_scene(values: Array) -> Array:
        """Return for each picture the sum of a value over the links of its scene."""
        return np.asarray(np.bincount(scenes[pairs[:, 0]], values, count)[scenes])

    links_across = in_scene(across).clip(1)
    captions = in_scene(across & ~clean & is_clean_beside_captions(alignments))
    backdrop = _have_many_variants(scenes, sizes) & (captions < _MOSTLY_CAPTIONS * links_across)
    of_one_class = np.zeros(count, bool) if labels is None else _are_of_one_class(scenes, labels)
    backdrop &= ~of_one_class
    believe_captions = captions < _RARELY_CAPTIONS * in_scene(np.ones(len(pairs)))
    usual_change = in_scene(across * alignments["change"]) / links_across
    limits = np.where(backdrop, _SMALL_CHANGE * usual_change, np.inf)

    def accepts(centre: Array | int, found: Array) -> Array:
        believed = believe_captions[centre] & is_clean_beside_captions(found)
        return np.asarray(is_link(found) & ((found["change"] <= limits[centre]) | believed))

    usable = across & accepts(pairs[:, 0], alignments)
    centres = _gather(verifier, variants[pairs[usable]], alignments[usable], sizes, accepts)
    centres = centres[variants]
    # Within one class any shared picture flatters, so even a chain counts, unless it is a pan.
    in_place = abs(alignments["transform"] - IDENTITY).max(axis=(1, 2)) <= _IN_PLACE
    chains = connected_components(count, centres[pairs[of_one_class[pairs[:, 0]] & in_place]])
    return np.asarray(chains[centres])


def _have_many_variants(scenes: Array, sizes: Array) -> Array:
    """Return for each picture whether its scene has many variants, of which none dominates."""
    count = len(scenes)
    largest = np.zeros(count, np.int64)
    np.maximum.at(largest, scenes, sizes)
    many = np.bincount(scenes, sizes > 0, count) > _MOST_VARIANTS
    dominated = largest >= _DOMINANT_SHARE * np.bincount(scenes, minlength=count)
    return np.asarray(many & ~dominated)[scenes]


def _are_of_one_class(scenes: Array, labels: Array) -> Array:
    """Return for each picture whether its scene is all, or nearly all, of one class."""
    (present, _), counts = np.unique([scenes, labels], axis=1, return_counts=True)
    sizes, main = np.bincount(scenes, minlength=len(scenes)), np.zeros(len(scenes), np.int64)
    np.maximum.at(main, present, counts)
    return np.asarray(sizes - main < np.maximum(2, _OTHER_CLASSES * sizes))[scenes]


def _gather(
    verifier: Verifier,
    pairs: Array,
    alignments: Array,
    sizes: Array,
    accepts: Callable[[int, Array], Array],
) -> Array:
    """Return each picture's centre, spreading along `pairs`, which come best first.

    Each picture stands for as many as its size. `accepts` takes a centre and the alignments between
    it and some pictures, and says which of them may join it.
    """
    # A good centre is very like its neighbours and shows all that they do. The power makes one
    # excellent link worth several fair ones.
    worth = (alignments["score"][:, None] * alignments["covered"][:, ::-1]) ** 8
    merit = np.bincount(pairs.reshape(-1), worth.reshape(-1), len(sizes))
    neighbours = defaultdict(list)
    for one, other in pairs.tolist():
        neighbours[one].append(other)
        neighbours[other].append(one)
    ranked = sorted(neighbours, key=lambda picture: (-merit[picture], picture))
    _compare_ahead(verifier, pairs, ranked)
    centres: dict[int, int] = {}
    for centre in ranked:
        if centre in centres:
            continue
        centres[centre] = centre
        accepted, tried = [centre], {centre}
        while accepted:
            reached = {other for picture in accepted for other in neighbours[picture]} - tried
            tried |= reached
            free = np.array([other for other in reached if other not in centres], np.int64)
            found = verifier.alignments(np.column_stack([np.full_like(free, centre), free]))
            accepted = free[accepts(centre, found)].tolist()
            centres.update(dict.fromkeys(accepted, centre))
    result = np.arange(len(merit))
    result[list(centres)] = list(centres.values())
    return _adopt_stragglers(result, pairs, sizes)


def _adopt_stragglers(centres: Array, pairs: Array, sizes: Array) -> Array:
    """Return the centres after each small group has followed its best link to a larger one."""
    ends = centres[pairs]
    totals = np.bincount(centres, sizes, len(centres))[ends]
    smaller, larger = np.sort(totals).T
    adoptable = (smaller < larger) & (smaller <= _STRAGGLER_SIZE + _STRAGGLER_SHARE * larger)
    ends = np.take_along_axis(ends, np.argsort(totals), axis=1)[adoptable]
    stragglers, best = np.unique(ends[:, 0], return_index=True)
    hosts = np.arange(len(centres))
    hosts[stragglers] = ends[best, 1]
    while (hosts[centres] != centres).any():
        centres = hosts[centres]
    return centres


def _compare_ahead(verifier: Verifier, pairs: Array, ranked: list[int]) -> None:
    """Compare each picture with the first centre that could reach it.

    Most groups need no other alignments, and one large request is far quicker than many small ones.
    """
    component = connected_components(len(verifier.rows), pairs).tolist()
    first: dict[int, int] = {}
    ahead = [(first.setdefault(component[picture], picture), picture) for picture in ranked]
    distinct = [(centre, picture) for centre, picture in ahead if centre != picture]
    verifier.alignments(np.array(distinct, np.int64).reshape(-1, 2))
