"""Seeded, stratified splits and folds that keep each group of photos together.

A group of copies counts as one photo. Declared groups, such as sites, are large and hold several
classes, so they are packed to give each part its share of each class. So are all groups if any
copies have conflicting labels.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from featfw.samples.table import Samples, first_rows
from featfw.support.arrays import Array
from featfw.support.errors import UsageError
from featfw.support.text import counted, listed

FOLDS = 5
TEST_SHARE = 0.3
MAX_CLASSES = 500

_PACKING_TRIES = 20


def check_classes(samples: Samples, least: int = 2) -> None:
    """Raise an error unless there are two classes or more, each with `least` distinct images."""
    classes, labels = samples.classes, samples.labels
    if len(classes) < 2:
        found = f"only the class '{classes[0]}'" if len(classes) else "no class"
        raise UsageError(f"Found {found}. Add images of at least one more.")
    if len(classes) > MAX_CLASSES:
        raise UsageError(f"Found {len(classes)} classes; the limit is {MAX_CLASSES}. Merge some.")
    counts, files = count_groups(samples), np.bincount(labels, minlength=len(classes))
    if not len(short := np.flatnonzero(counts < least)):
        return
    if samples.declared is not None and files[short].min() >= least:
        raise _untestable(samples, short, f"each needs photos in at least {least} groups")
    label = short[0]
    if samples.has_regions:
        raise UsageError(
            f"The class '{classes[label]}' has regions in {counted(counts[label], 'picture')} and "
            f"needs them in at least {least}, since no picture is both learned from and tested on. "
            "Add pictures, or remove the class."
        )
    copies = files[label] - counts[label]
    besides = f" besides {copies} copies of others," if copies else ""
    raise UsageError(
        f"The class '{classes[label]}' has {counted(counts[label], 'readable image')}{besides} "
        f"and needs at least {least}. Add images to it, or remove the class."
    )


def count_groups(samples: Samples) -> Array:
    """Return how many groups each class has."""
    classes = len(samples.classes)
    return np.bincount(
        np.unique(samples.groups * classes + samples.labels) % classes, None, classes
    )


def choose_test_parts(
    samples: Samples, order: Array, least: int, folds: int | None, repeats: int, seed: int
) -> list[Array]:
    """Return the mask of a held-out part, or one for each fold.

    The rows are dealt in the given `order`, so that the names of files and classes play no part.
    A class with fewer than `least` groups is only trained on.
    """
    dealt = samples.take(order)
    while (is_short := (count_groups(dealt) < least)[dealt.labels]).any():
        kept = ~np.isin(dealt.groups, dealt.groups[is_short])
        dealt, order = dealt.take(kept), order[kept]
    firsts, labels = np.unique(first_rows(dealt.labels), return_inverse=True)
    dealt = replace(dealt, classes=[dealt.classes[n] for n in dealt.labels[firsts]], labels=labels)
    check_classes(dealt, least)
    splits = k_fold_splits(dealt, folds, repeats, seed) if folds else [hold_out(dealt, seed)]
    rows = np.arange(len(samples))
    return [np.isin(rows, order[split.tested]) for split in splits]


def hold_out(samples: Samples, seed: int) -> Samples:
    """Put about `TEST_SHARE` of each class, and at least one group, in the test part."""
    if _needs_packing(samples):
        shares = 1 - TEST_SHARE, TEST_SHARE
        parts = _packed(samples, shares, seed, lambda held: (held[0] >= 2) & (held[1] >= 1))
        return replace(samples, tested=parts == 1)
    tested = np.zeros(len(samples), bool)
    for members in _shuffled_classes(samples, seed):
        tested[members[: max(1, round(TEST_SHARE * len(members)))]] = True
    return replace(samples, tested=tested[samples.groups])


def k_fold_splits(samples: Samples, folds: int, repeats: int, seed: int) -> Iterator[Samples]:
    """Yield the samples with each fold in turn as the test part, for each repeat's own folds."""
    if folds > (groups := len(np.unique(samples.groups))):
        raise UsageError(
            f"There are only {counted(groups, 'group')} of photos. Ask for fewer folds."
        )
    for repeat_seed in np.random.default_rng(seed).integers(2**32, size=repeats).tolist():
        dealt = _deal(samples, folds, repeat_seed, lambda held: held.sum(0) - held.max(0) >= 2)
        for fold in np.unique(dealt):
            yield replace(samples, tested=dealt == fold)


def assign_folds(samples: Samples, seed: int) -> Array:
    """Return each row's tuning fold: `FOLDS`, or as many as the smallest class has groups."""
    folds = min(FOLDS, count_groups(samples).min())
    # Tuning within the other folds needs each class in two of them.
    dealt = _deal(samples, folds, seed, lambda held: (held > 0).sum(axis=0) >= min(3, folds))
    return np.asarray(np.unique(dealt, return_inverse=True)[1])


def _needs_packing(samples: Samples) -> bool:
    is_mixed = samples.labels != samples.labels[samples.groups]
    return samples.declared is not None or bool(is_mixed.any())


def _deal(samples: Samples, folds: int, seed: int, suffices: Callable[[Array], Array]) -> Array:
    if _needs_packing(samples):
        return _packed(samples, [1 / folds] * folds, seed, suffices)
    order = np.concatenate(list(_shuffled_classes(samples, seed)))
    dealt = np.zeros(len(samples), int)
    dealt[order] = np.arange(len(order)) % folds
    return np.asarray(dealt[samples.groups])


def _shuffled_classes(samples: Samples, seed: int) -> Iterator[Array]:
    """Yield the first rows of each class's groups, in random order."""
    firsts = np.random.default_rng(seed).permutation(np.unique(samples.groups))
    return (firsts[samples.labels[firsts] == label] for label in np.unique(samples.labels))


def _packed(
    samples: Samples, shares: Sequence[float], seed: int, suffices: Callable[[Array], Array]
) -> Array:
    """Return each row's part. `suffices` judges each class by its number of groups in each part.

    The groups go one by one, roughly the weightiest first, to the part that is furthest from having
    its share of their classes. Should that leave a class short, later tries count groups in place
    of photos, and begin with the classes that have the fewest.
    """
    groups = np.unique(samples.groups, return_inverse=True)[1]
    photos = np.zeros((groups.max() + 1, len(samples.classes)), np.float32)
    np.add.at(photos, (groups, samples.labels), 1)
    random, targets = np.random.default_rng(seed), np.array(shares)
    for attempt in range(_PACKING_TRIES):
        weights = np.sign(photos) if attempt else photos
        weights = weights / weights.sum(axis=0)
        filled = np.zeros((len(shares), len(samples.classes)))
        parts = np.zeros(len(photos), int)
        for group in np.argsort(-weights.max(axis=1) * random.uniform(1, 3, len(photos))):
            costs = (filled + weights[group] / 2) @ weights[group] / targets
            parts[group] = part = np.argmin(costs + 1e-9 * filled.sum(axis=1))
            filled[part] += weights[group]
        held = np.array([(photos[parts == part] > 0).sum(axis=0) for part in range(len(shares))])
        if (enough := suffices(held)).all():
            return np.asarray(parts[groups])
    raise _untestable(samples, np.flatnonzero(~enough), "no split has enough of them on each side")


def _untestable(samples: Samples, labels: Array, why: str) -> UsageError:
    counts = count_groups(samples)
    names = [f"'{samples.classes[label]}' ({counted(counts[label], 'group')})" for label in labels]
    return UsageError(
        f"The groups leave {listed(names, most=10)} untestable: {why}. "
        "Add photos from other groups, or remove the class."
    )
