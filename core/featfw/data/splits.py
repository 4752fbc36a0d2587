"""Seeded, stratified splits and folds that keep the copies of an image together.

`groups` gives each row the index of the first row with the same content.
"""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np

from featfw.support.arrays import Array
from featfw.support.errors import UsageError
from featfw.support.text import counted

FOLDS = 5
TEST_SHARE = 0.3
MAX_CLASSES = 500


def group_copies(digests: Sequence[Hashable]) -> Array:
    """Return `groups` for rows with these content digests."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(digest, row) for row, digest in enumerate(digests)], int)


def check_classes(classes: Sequence[object], labels: Array, groups: Array, least: int = 2) -> None:
    """Raise an error unless there are two classes or more, each with `least` distinct images."""
    if len(classes) < 2:
        found = f"only the class '{classes[0]}'" if len(classes) else "no class"
        raise UsageError(f"Found {found}. Add images of at least one more, in a folder beside it.")
    if len(classes) > MAX_CLASSES:
        raise UsageError(f"Found {len(classes)} classes; the limit is {MAX_CLASSES}. Merge some.")
    counts = np.bincount(labels[np.unique(groups)], minlength=len(classes))
    for name, count, files in zip(
        classes, counts, np.bincount(labels, minlength=len(classes)), strict=True
    ):
        if count < least:
            copies = f" besides {files - count} copies of others," if files > count else ""
            raise UsageError(
                f"The class '{name}' has {counted(count, 'readable image')}{copies} and needs at "
                f"least {least}. Add images to it, or remove the class."
            )


def held_out_mask(labels: Array, groups: Array, seed: int) -> Array:
    """Return which rows to test on: about `TEST_SHARE` of each class, and at least one."""
    held_out = np.zeros(len(labels), bool)
    for members in _shuffled_classes(labels, groups, seed):
        held_out[members[: max(1, round(TEST_SHARE * len(members)))]] = True
    return np.asarray(held_out[groups])


def assign_folds(labels: Array, groups: Array, seed: int) -> Array:
    """Return each row's fold: `FOLDS` of them, or as many as the smallest class has images."""
    classes = list(_shuffled_classes(labels, groups, seed))
    order = np.concatenate(classes)
    folds = np.zeros(len(labels), int)
    folds[order] = np.arange(len(order)) % min(FOLDS, *map(len, classes))
    return np.asarray(folds[groups])


def _shuffled_classes(labels: Array, groups: Array, seed: int) -> Iterator[Array]:
    firsts = np.random.default_rng(seed).permutation(np.unique(groups))
    return (firsts[labels[firsts] == label] for label in np.unique(labels))
