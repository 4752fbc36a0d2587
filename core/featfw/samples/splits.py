"""Seeded, stratified splits and folds that keep each group of photos together."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from featfw.samples.table import Samples
from featfw.support.arrays import Array
from featfw.support.errors import UsageError
from featfw.support.text import counted

FOLDS = 5
TEST_SHARE = 0.3
MAX_CLASSES = 500


def check_classes(samples: Samples, least: int = 2) -> None:
    """Raise an error unless there are two classes or more, each with `least` distinct images."""
    classes, labels = samples.classes, samples.labels
    if len(classes) < 2:
        found = f"only the class '{classes[0]}'" if len(classes) else "no class"
        raise UsageError(f"Found {found}. Add images of at least one more, in a folder beside it.")
    if len(classes) > MAX_CLASSES:
        raise UsageError(f"Found {len(classes)} classes; the limit is {MAX_CLASSES}. Merge some.")
    counts = np.bincount(labels[np.unique(samples.groups)], minlength=len(classes))
    for name, count, files in zip(
        classes, counts, np.bincount(labels, minlength=len(classes)), strict=True
    ):
        if count < least:
            copies = f" besides {files - count} copies of others," if files > count else ""
            raise UsageError(
                f"The class '{name}' has {counted(count, 'readable image')}{copies} and needs at "
                f"least {least}. Add images to it, or remove the class."
            )


def hold_out(samples: Samples, seed: int) -> Samples:
    """Put about `TEST_SHARE` of each class, and at least one group, in the test part."""
    tested = np.zeros(len(samples), bool)
    for members in _shuffled_classes(samples, seed):
        tested[members[: max(1, round(TEST_SHARE * len(members)))]] = True
    return replace(samples, tested=tested[samples.groups])


def assign_folds(samples: Samples, seed: int) -> Array:
    """Return each row's fold: `FOLDS` of them, or as many as the smallest class has groups."""
    classes = list(_shuffled_classes(samples, seed))
    order = np.concatenate(classes)
    folds = np.zeros(len(samples), int)
    folds[order] = np.arange(len(order)) % min(FOLDS, *map(len, classes))
    return np.asarray(folds[samples.groups])


def _shuffled_classes(samples: Samples, seed: int) -> Iterator[Array]:
    """Yield the first rows of each class's groups, in random order."""
    firsts = np.random.default_rng(seed).permutation(np.unique(samples.groups))
    return (firsts[samples.labels[firsts] == label] for label in np.unique(samples.labels))
