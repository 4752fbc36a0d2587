"""From links between pictures to groups, without following a chain through a whole time-lapse.

1. Gather *variants*. Take the best linked picture as a centre, and spread from it along clean
   links, accepting only pictures that are also clean copies of the centre itself. Repeat with the
   pictures that are left.
2. Variants that are linked show one scene with something changed. A few of them are a burst, or
   copies with a logo. Many are different subjects before one backdrop, and stay apart.
3. Gather the variants of each other scene in the same way, now accepting any link between centres.

After steps 1 and 3, what is left alone joins the group of its best link. Nothing spreads from it.
"""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from featfw.search.copies.judge import Judge, is_clean, is_link
from featfw.support.arrays import Array

# A scene with more variants is a backdrop. Few bursts have more frames that differ visibly.
_MOST_VARIANTS = 8
# Yet it is not, if one variant has this share of its pictures: among very many copies of a photo,
# some are always damaged enough to look changed.
_DOMINANT_SHARE = 0.8


def components(count: int, pairs: Array) -> Array:
    """Return for each of `count` items the lowest item that a path of pairs joins it to."""
    lowest = np.arange(count)
    while True:
        ends = lowest[pairs]
        if (ends[:, 0] == ends[:, 1]).all():
            return lowest
        np.minimum.at(lowest, ends.max(axis=1), ends.min(axis=1))
        while (lowest != lowest[lowest]).any():
            lowest = lowest[lowest]


def group(judge: Judge, pairs: Array, verdicts: Array) -> Array:
    """Return the centre of each picture's group, given all links and their verdicts."""
    count = len(judge.rows)
    # A good centre is very like its neighbours and shows all that they do. The power makes one
    # excellent link worth several fair ones.
    worth = (verdicts["score"][:, None] * verdicts["covered"][:, ::-1]) ** 8
    merit = np.bincount(pairs.reshape(-1), worth.reshape(-1), count)
    best_first = np.argsort(-verdicts["score"], kind="stable")
    pairs, verdicts = pairs[best_first], verdicts[best_first]
    variants = _gather(judge, pairs[is_clean(verdicts)], merit, is_clean)

    scenes = components(count, pairs)
    sizes = np.bincount(variants, minlength=count)
    largest = np.zeros(count, np.int64)
    np.maximum.at(largest, scenes, sizes)
    many = np.bincount(scenes, sizes > 0, count) > _MOST_VARIANTS
    backdrop = many & (largest < _DOMINANT_SHARE * np.bincount(scenes, minlength=count))

    between = variants[pairs[~backdrop[scenes[pairs[:, 0]]]]]
    between = between[between[:, 0] != between[:, 1]]
    return np.asarray(
        _gather(judge, between, np.bincount(variants, merit, count), is_link)[variants]
    )


def _gather(judge: Judge, pairs: Array, merit: Array, accepts: Callable[[Array], Array]) -> Array:
    """Return each picture's centre, spreading along `pairs`, which come best first."""
    neighbours = defaultdict(list)
    for one, other in pairs.tolist():
        neighbours[one].append(other)
        neighbours[other].append(one)
    ranked = sorted(neighbours, key=lambda picture: (-merit[picture], picture))
    _compare_ahead(judge, pairs, ranked)
    centres: dict[int, int] = {}
    for centre in ranked:
        if centre in centres:
            continue
        centres[centre] = centre
        if all(other in centres for other in neighbours[centre]):
            centres[centre] = centres[neighbours[centre][0]]
            continue
        accepted, tried = [centre], {centre}
        while accepted:
            reached = {other for picture in accepted for other in neighbours[picture]} - tried
            tried |= reached
            free = np.array([other for other in reached if other not in centres], np.int64)
            verdicts = judge.verdicts(np.column_stack([np.full_like(free, centre), free]))
            accepted = free[accepts(verdicts)].tolist()
            centres.update(dict.fromkeys(accepted, centre))
    result = np.arange(len(merit))
    result[list(centres)] = list(centres.values())
    return result


def _compare_ahead(judge: Judge, pairs: Array, ranked: list[int]) -> None:
    """Compare each picture with the first centre that could reach it.

    Most groups need no other verdicts, and one large request is far quicker than many small ones.
    """
    component = components(len(judge.rows), pairs).tolist()
    first: dict[int, int] = {}
    ahead = [(first.setdefault(component[picture], picture), picture) for picture in ranked]
    judge.verdicts(
        np.array([pair for pair in ahead if pair[0] != pair[1]], np.int64).reshape(-1, 2)
    )
