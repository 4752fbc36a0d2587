"""Which of two photos to keep, and why."""

import math
from collections.abc import Callable
from typing import NamedTuple

from featfw_plugins.copy_detectors.examination import evidence
from featfw_plugins.copy_detectors.examination.pair import SAME_SCALE, Pair
from featfw_plugins.copy_detectors.examination.photo import Photo

# How much sharper a photo must be, as a logarithm. A copy is held to a wide margin, since resizing
# and compression change sharpness too. Among the shots of a burst nothing else counts for more.
_CLEARLY_SHARPER, _SHARPER_EDIT, _SHARPER_SHOT = 0.35, 0.2, 0.02


class Criterion(NamedTuple):
    """A test that may prefer one of a pair, with the words for that photo and for the other."""

    prefers: Callable[[Pair], Photo | None]
    merit: str
    flaw: str


def _having(quality: Callable[[Photo], float | frozenset[str]]) -> Callable[[Pair], Photo | None]:
    """Prefer the photo with the greater number, or with all that the other has and more."""

    def prefers(pair: Pair) -> Photo | None:
        for photo in (pair.fine, pair.coarse):
            if quality(photo) > quality(pair.other(photo)):  # type: ignore[operator]
                return photo
        return None

    return prefers


def _with_more_camera_data(pair: Pair) -> Photo | None:
    """Shots of a burst may differ in their tags, as when only one has found its position."""
    return None if pair.has_two_times else _having(lambda p: frozenset(p.facts.camera))(pair)


def _extras(photo: Photo) -> frozenset[str]:
    """Return what a file holds besides its pixels and camera data."""
    facts = photo.facts
    traits = {"depth": facts.is_deep, "alpha": facts.has_transparency, "gamut": facts.has_profile}
    return facts.notes | {name for name, is_present in traits.items() if is_present}


def _sharper(pair: Pair, sharpness: float, margin: float) -> Photo | None:
    if sharpness > margin:
        return pair.fine
    # A reduced copy is often crisp for its size, which does not make it outdo a larger photo.
    return pair.coarse if -sharpness > margin + math.log(pair.zoom) / 2 else None


def _clearly_sharper(pair: Pair) -> Photo | None:
    return None if pair.is_same else _sharper(pair, pair.sharpness, _CLEARLY_SHARPER)


def _sharper_in_detail(pair: Pair) -> Photo | None:
    return _sharper(pair, pair.finest_sharpness, _CLEARLY_SHARPER) if pair.looks_same else None


def _somewhat_sharper(pair: Pair) -> Photo | None:
    if not pair.is_one_exposure:
        return _sharper(pair, pair.sharpness, _SHARPER_SHOT)
    is_toned = pair.is_edge_to_edge and not pair.looks_same  # That can harden edges too.
    return None if is_toned or pair.is_same else _sharper(pair, pair.sharpness, _SHARPER_EDIT)


def _finer(pair: Pair) -> Photo | None:
    """Another shot may be taken from closer by, so for those only the files' sizes count."""
    if pair.is_one_exposure:
        return pair.fine if pair.zoom > SAME_SCALE else None
    return _having(lambda photo: math.prod(photo.size))(pair)


# The first that prefers a photo decides.
_CRITERIA = (
    Criterion(_having(lambda photo: photo.facts.frames), "more pages or frames", "fewer frames"),
    Criterion(_having(lambda photo: not photo.is_grey), "in colour", "grey"),
    Criterion(evidence.with_more_detail, "more detail", "less detail"),
    Criterion(_with_more_camera_data, "more camera data", "less camera data"),
    Criterion(evidence.with_right_extent, "not cropped or framed", "cropped or framed"),
    Criterion(_clearly_sharper, "sharper", "less sharp"),
    Criterion(evidence.unmarked, "no caption or mark", "has a caption or mark"),
    Criterion(_having(_extras), "more in its file", "less in its file"),
    Criterion(_sharper_in_detail, "sharper", "less sharp"),
    Criterion(evidence.compressed_less, "compressed less often", "saved again"),
    Criterion(_finer, "more pixels", "fewer pixels"),
    Criterion(_somewhat_sharper, "sharper", "less sharp"),
)


def better(pair: Pair) -> tuple[Photo, Criterion] | None:
    """Return the photo to keep and the criterion that says so, or None if they are as good."""
    for criterion in _CRITERIA:
        if photo := criterion.prefers(pair):
            return photo, criterion
    return None
