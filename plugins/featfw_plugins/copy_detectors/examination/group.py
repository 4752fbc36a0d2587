"""Examining one group of look-alikes: part it into true copies, and choose the best of each."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from featfw import Array, Finding, ImageFile, Relation
from featfw_plugins.copy_detectors.examination import templates
from featfw_plugins.copy_detectors.examination.best import better
from featfw_plugins.copy_detectors.examination.pair import Pairs
from featfw_plugins.copy_detectors.examination.photo import Photo
from featfw_plugins.copy_detectors.examination.relations import relation

# A page or product is compared with so many of the others, those with the closest thumbnails.
_CLOSEST = 3
# The thumbnails of a photo and its plain copy differ by less than this, in levels on average.
_PLAIN_COPY = 1.5
# Among so many photos of a group, plain copies are counted.
_MOST_COUNTED = 256
_MOST_MERITS = 3


class _Outcome(NamedTuple):
    """Which of two photos is better, its merit, and the relation and reason for the other."""

    winner: Photo
    merit: str
    relation: Relation
    reason: str


def examine(files: Sequence[ImageFile], sketches: Array) -> list[Finding]:
    """Return a finding for each of a group's distinct files, which come oldest first."""
    loaded: list[Photo] = []
    photos = [Photo(file, sketch, loaded) for file, sketch in zip(files, sketches, strict=True)]
    positions = {photo: position for position, photo in enumerate(photos)}
    pairs, findings = Pairs(), {}
    for copies in _parted(photos, pairs):
        best, outcomes = _choose(copies, pairs)
        merits = list(dict.fromkeys(each.merit for each in outcomes.values() if each.merit))
        findings[best] = Finding(positions[best], Relation.BEST, "; ".join(merits[:_MOST_MERITS]))
        for photo, outcome in outcomes.items():
            findings[photo] = Finding(positions[best], outcome.relation, outcome.reason)
    while loaded:  # The photos refer to one another, so they would linger until a collection.
        loaded[0].unload()
    return [findings[photo] for photo in photos]


def _choose(copies: list[Photo], pairs: Pairs) -> tuple[Photo, dict[Photo, _Outcome]]:
    """Let each photo challenge the best so far. Return the last, and how the others lose to it."""
    plain_copies = _count_plain_copies(copies)
    ranked = sorted(copies, key=lambda photo: -plain_copies[photo])
    ranks = {photo: rank for rank, photo in enumerate(ranked)}

    @cache
    def contest(best: Photo, photo: Photo) -> _Outcome:
        pair = pairs.of(best, photo)
        winner = min(best, photo, key=ranks.__getitem__)
        merit, flaw = "", "no better"
        if preferred := better(pair):
            winner, (_, merit, flaw) = preferred
        elif plain_copies[best] != plain_copies[photo]:
            merit = "most like the others"
        kind, loss = relation(pair, winner)
        return _Outcome(winner, merit, kind, "; ".join(filter(None, [flaw, loss])))

    best = ranked[0]
    for photo in ranked[1:]:
        best = contest(best, photo).winner
    # Preferences can go round in a circle. Then the ranking decides among those in it.
    best = next(p for p in ranked if p is best or contest(best, p).winner is p)
    outcomes = {photo: contest(best, photo) for photo in ranked if photo is not best}
    for photo, outcome in outcomes.items():
        if outcome.winner is photo:
            outcomes[photo] = _Outcome(best, "", *relation(pairs.of(best, photo), best))
    return best, outcomes


def _count_plain_copies(photos: list[Photo]) -> dict[Photo, int]:
    """Resized and re-saved files are likelier to be made from the original than from an edit."""
    counted = _thumbnails(photos[:_MOST_COUNTED])
    return {photo: int(np.sum(_distances(counted, photo) < _PLAIN_COPY)) for photo in photos}


def _parted(photos: list[Photo], pairs: Pairs) -> list[list[Photo]]:
    """Part the pages that say different things, and the products in different colours."""
    is_page, has_backdrop = cache(templates.is_page), cache(templates.has_backdrop)

    def differ(one: Photo, other: Photo, is_grey_a_colour: bool) -> bool:
        if is_page(one) and is_page(other):
            return has_other_writing(one, other)
        return (
            has_backdrop(one)
            and has_backdrop(other)
            and pairs.of(one, other).is_linked
            and templates.has_other_colours(pairs.of(one, other), is_grey_a_colour=is_grey_a_colour)
        )

    has_other_writing = cache(lambda *two: templates.has_other_writing(pairs.of(*two)))
    ordered = sorted(photos, key=lambda photo: has_backdrop(photo) and photo.is_grey)
    parts = _gathered(ordered, partial(differ, is_grey_a_colour=False))
    # A grey photo is a copy of one in colour, unless the product also comes in other colours.
    if len(parts) > 1:
        parts = _gathered(ordered, partial(differ, is_grey_a_colour=True))
    positions = {photo: position for position, photo in enumerate(photos)}
    return [sorted(part, key=positions.__getitem__) for part in parts]


def _gathered(photos: list[Photo], differ: Callable[[Photo, Photo], bool]) -> list[list[Photo]]:
    """Add each photo to a part from whose first it does not differ, or else begin a new part."""
    parts: list[list[Photo]] = []
    firsts = _thumbnails(photos)
    for photo in photos:
        closest = np.argsort(_distances(firsts[: len(parts)], photo), kind="stable")[:_CLOSEST]
        for number in closest:
            if not differ(parts[number][0], photo):
                parts[number].append(photo)
                break
        else:
            firsts[len(parts)] = _thumbnails([photo])[0]
            parts.append([photo])
    return parts


def _thumbnails(photos: list[Photo]) -> Array:
    return np.array([photo.sketch["thumbnail"].ravel() for photo in photos], np.int16)


def _distances(thumbnails: Array, photo: Photo) -> Array:
    return np.asarray(abs(thumbnails - _thumbnails([photo])).mean(axis=1))
