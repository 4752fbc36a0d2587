"""The check that keeps copies of a photo from being both learned from and tested on.

Only copies with the same label can flatter a figure, so pictures that differ and have different
labels are not grouped. One picture with two labels is a conflict, which is named and kept together.

Regions are judged by their whole pictures. All those of one picture and of its copies are a group.
"""

import logging
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featfw.features.table import Features
from featfw.images.region import Region, picture_of
from featfw.interfaces.copies import CopyDetector
from featfw.registry.lookup import Registry, RegistryPath
from featfw.samples.splits import check_classes, count_groups
from featfw.samples.table import Samples, first_rows
from featfw.search.copies import SKETCH_SIDE, find_copies, identical_files, joined
from featfw.support.arrays import Array, connected_components
from featfw.support.errors import UsageError
from featfw.support.text import counted, listed

log = logging.getLogger("featfw")

_MOST_NAMED = 5
_LUMP_PHOTOS = 10  # A group of at least so many photos is remarked on if it is most of a class.
_REMEDY = "If they are really different photos, use --copies bytes."


class LikePhotos(NamedTuple):
    """A photo, how it is like another, and that other one."""

    path: str
    likeness: str
    original: str

    @property
    def reason(self) -> str:
        """Such as "a near copy of train/1.jpg"."""
        return f"{self.likeness} {self.original}"


class _Found(NamedTuple):
    """Each row's first identical file and its group, and the links in groups, the best first."""

    identical: Array
    groups: Array
    links: Array


class CopyCheck:
    """Finds the copies among all the samples of a `Features`, once, when they are first needed.

    `copies` is the spec of a copy detector.
    """

    def __init__(self, features: Features, copies: str, registry: RegistryPath = None) -> None:
        self._features, self._detector = features, Registry(registry).create(CopyDetector, copies)
        self._looks_at_pixels = bool(self._detector.length)
        self._remedy = f" {_REMEDY}" if self._looks_at_pixels else ""
        self._of_regions = features.samples.has_regions
        if self._looks_at_pixels and features.max_side == SKETCH_SIDE and not self._of_regions:
            features.add_to_next_pass(self._detector)

    def grouped(self, samples: Samples, least: int = 0) -> Samples:
        """Put copies in one group. With `least`, two classes must be left with so many groups.

        The others must have them if only identical files count as copies.
        """
        found = self._found
        result = replace(samples, groups=joined(samples.groups, self.copy_groups(samples)))
        if least:
            identical = first_rows(found.identical[samples.origins])
            check_classes(replace(samples, groups=joined(samples.groups, identical)), least)
            _check_groups(result, least)
        return result

    def for_tuning(self, samples: Samples) -> tuple[Samples, Array]:
        """Return the samples in groups, and whether cross-validation says anything of each.

        A class that is all one group must still be dealt to several folds, and so is flattered.
        """
        grouped = self.grouped(samples, least=2)
        is_lump = (count_groups(grouped) < 2)[samples.labels]
        files = len(samples) + first_rows(self._search.identical[samples.origins])
        groups = first_rows(np.where(is_lump, files, grouped.groups))
        return replace(grouped, groups=groups), ~is_lump

    def copy_groups(self, samples: Samples) -> Array:
        """Return for each sample the first row of its copies, whatever groups were declared."""
        return first_rows(self._search.groups[samples.origins])

    @cached_property
    def joined_groups(self) -> list[list[str]]:
        """The names of the declared groups that copies join into one."""
        samples = self._features.samples
        if samples.declared is None:
            return []
        groups = joined(samples.groups, self.copy_groups(samples))
        names: dict[int, list[str]] = {}
        for first in np.unique(samples.groups).tolist():
            if name := samples.declared[first]:
                names.setdefault(groups[first], []).append(name)
        return [together for together in names.values() if len(together) > 1]

    def without_copies_of_training(self, samples: Samples) -> tuple[Samples, list[LikePhotos]]:
        """Leave out the test photos that share a group with training photos, and list them."""
        whole = self._features.samples
        training = samples.origins[~samples.tested]
        originals = self._originals(training)[samples.origins]
        originals = np.where(originals >= 0, originals, _first_trained(samples))
        is_copy = samples.tested & (originals >= 0)
        if samples.declared is not None and is_copy.sum() == samples.tested.sum() > 0:
            raise UsageError(
                "Every group of the test part is in the training part too. "
                "Let featfw make the split, by removing the split column or with --folds."
            )
        if is_copy.sum() == samples.tested.sum():
            raise UsageError(
                "Every test image is unreadable or is a copy of a training image. Test on others."
                + (self._remedy if is_copy.any() else "")
            )
        pairs = zip(samples.origins[is_copy].tolist(), originals[is_copy].tolist(), strict=True)
        left_out = [self._likeness(whole, row, original) for row, original in pairs]
        _check_two_classes_are_left(samples, is_copy, self._remedy)
        if left_out:
            count = counted(len(left_out), f"test {samples.noun}")
            log.info("Leaving out %s with a copy or a group in training.", count)
        return samples.take(~is_copy), list(dict.fromkeys(left_out))

    @cached_property
    def conflicts(self) -> list[LikePhotos]:
        """The photos whose label differs from that of the first in their group."""
        if self._of_regions:
            return []
        samples, groups = self._features.samples, self._search.groups
        rows = np.flatnonzero(samples.labels != samples.labels[groups]).tolist()
        return [self._likeness(samples, row, groups[row]) for row in rows]

    @cached_property
    def _search(self) -> _Found:
        if self._of_regions:
            return _search_pictures(self._features, self._detector)
        features = self._features.at_size(SKETCH_SIDE) if self._looks_at_pixels else self._features
        labels = features.samples.labels
        near, links, unchanged = find_copies(features, self._detector, labels)
        identical = identical_files(features)
        by_label = first_rows(near * (labels.max() + 2) + labels)
        groups = joined(by_label, joined(connected_components(len(labels), unchanged), identical))
        return _Found(identical, groups, links[groups[links[:, 0]] == groups[links[:, 1]]])

    @cached_property
    def _found(self) -> _Found:
        """The search's result. What the user should know of it is logged on first use."""
        found, samples = self._search, self._features.samples
        groups = found.groups[_first_regions(samples)[0]] if self._of_regions else found.groups
        if len(sizes := (counts := np.bincount(groups))[counts > 1]):
            count = counted(len(sizes), "group")
            log.info("Found %s of copies, with %s images in all.", count, f"{sizes.sum():,}")
        for sites in self.joined_groups[:_MOST_NAMED]:
            log.warning("Copies join the groups %s, which count as one.", listed(sites, most=12))
        if self._of_regions:
            return found
        _warn_of_lumps(replace(samples, groups=found.groups))
        for row in np.flatnonzero(samples.labels != samples.labels[found.groups])[:_MOST_NAMED]:
            pair = found.groups[row], row
            names = (f"{samples.name(r)} ({samples.classes[samples.labels[r]]})" for r in pair)
            log.warning("These copies have different labels: %s and %s.", *names)
        if (more := len(self.conflicts) - _MOST_NAMED) > 0:
            log.warning("So do %s.", counted(more, "more image"))
        return found

    def _originals(self, training: Array) -> Array:
        """Return for each row the training row of its group that is most like it, or else −1."""
        identical, groups, links = self._found
        originals = _first_sharing(groups, training)
        ends = np.stack([links, links[:, ::-1]], axis=1).reshape(-1, 2)[::-1]
        ends = ends[np.isin(ends[:, 1], training)]
        originals[ends[:, 0]] = ends[:, 1]  # The best link comes last, and so prevails.
        same_bytes = _first_sharing(identical, training)
        return np.where(same_bytes >= 0, same_bytes, originals)

    def _likeness(self, samples: Samples, row: int, original: int) -> LikePhotos:
        same = self._search.identical[row] == self._search.identical[original]
        near = self._search.groups[row] == self._search.groups[original]
        likeness = "the same bytes as" if same else "a near copy of" if near else "in the group of"
        return LikePhotos(samples.name(row), likeness, samples.name(original))


def _first_regions(samples: Samples) -> tuple[Array, Array]:
    """Return the first row of each picture, and for each row its picture's place among those."""
    pictures = [
        id(s.picture) if isinstance(s, Region) else -n for n, s in enumerate(samples.sources)
    ]
    firsts, places = np.unique(first_rows(pictures), return_inverse=True)
    return firsts, places


def _search_pictures(features: Features, detector: CopyDetector) -> _Found:
    """Search the whole pictures of regions, and give each region the result of its picture."""
    firsts, places = _first_regions(features.samples)
    pictures = Samples.of([picture_of(features.samples.sources[row]) for row in firsts])
    whole = Features(pictures, SKETCH_SIDE, features.runtime, features.rendering, quiet=True)
    whole.stopwatch = features.stopwatch
    near, links, _ = find_copies(whole, detector)
    return _Found(firsts[identical_files(whole)][places], firsts[near][places], firsts[links])


def _first_trained(samples: Samples) -> Array:
    """Return for each row the origin of the first training photo in its group, or else −1."""
    rows = _first_sharing(samples.groups, np.flatnonzero(~samples.tested))
    return np.where(rows >= 0, samples.origins[rows], -1)


def _first_sharing(groups: Array, candidates: Array) -> Array:
    """Return for each row the first of the candidate rows that is in its group, or else −1."""
    firsts = np.full(len(groups), -1)
    firsts[groups[candidates[::-1]]] = candidates[::-1]
    return np.asarray(firsts[groups])


def _check_groups(samples: Samples, least: int) -> None:
    """Stop if copies leave under two classes with enough groups; or any, if groups are declared."""
    counts = count_groups(samples)
    if np.sum(counts >= least) >= (2 if samples.declared is None else len(counts)):
        return
    label = int(np.argmin(counts))
    images = counted(int(np.sum(samples.labels == label)), samples.noun)
    how = "lie in pictures that are" if samples.has_regions else "are"
    raise UsageError(
        f"The {images} of the class '{samples.classes[label]}' {how} near copies of one another. "
        f"That leaves it {counted(counts[label], 'group')}, and it takes {least} to measure "
        f"anything. Add other scenes. {_REMEDY}"
    )


def _check_two_classes_are_left(samples: Samples, is_copy: Array, remedy: str) -> None:
    left = np.unique(samples.labels[samples.tested & ~is_copy])
    lost = [f"'{samples.classes[n]}'" for n in np.setdiff1d(samples.labels[is_copy], left)]
    if lost and len(left) < 2:
        raise UsageError(
            f"Every test image of {listed(lost, most=6)} has a copy or a group in training, which "
            "leaves one class to test. Test on other scenes." + remedy
        )


def _warn_of_lumps(samples: Samples) -> None:
    lumps = []
    for label, name in enumerate(samples.classes):
        groups = samples.groups[samples.labels == label]
        largest = np.unique(groups, return_counts=True)[1].max(initial=0)
        if largest >= max(_LUMP_PHOTOS, len(groups) / 2):
            lumps.append((f"{len(groups):,}", name, f"{largest:,}", _REMEDY))
    for lump in lumps[:_MOST_NAMED]:
        log.warning("Of the %s images of the class '%s', %s are copies of one scene. %s", *lump)
    if len(lumps) > _MOST_NAMED:
        log.warning("So is most of %s.", counted(len(lumps) - _MOST_NAMED, "more class"))
