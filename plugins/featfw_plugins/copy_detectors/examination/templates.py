"""Things that look alike in a thumbnail and are no copies: forms filled in differently, and one
product in several colours."""

from itertools import permutations

import cv2
import numpy as np

from featfw import Array
from featfw_plugins.copy_detectors.examination.pair import Pair
from featfw_plugins.copy_detectors.examination.photo import VIEW_SIDE, Photo
from featfw_plugins.copy_detectors.examination.pixels import grey, rim, size_of, spread, warped

# Paper lies within so many levels of the median around it, and ink differs from that by so many.
_PAPER, _INK = 10, 48
# A place is clean if under this share of the square around it is anything but even paper and ink.
_CLUTTER, _SURROUNDINGS = 0.05, (21, 21)
# This much of a page is clean, and those places hold this share of its ink, in so many spots.
_CLEAN_SHARE, _CLEAN_INK_SHARE, _LETTERS = 0.45, 0.2, 20
# This share of a page's thumbnail is near one level. That spares most photos from being decoded.
_BARE_SHARE = 0.4
# The paper's level is the median over about this share of the page's length.
_PAPER_REACH = 1 / 30
# Writing differs if a few pixels of one page's ink are so much darker than anything near them on
# the other, in levels and as a share of the page's darkest ink.
_OTHER_INK, _OTHER_INK_SHARE, _OTHER_PIXELS = 40, 0.4, 3
_FITTING = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4

_PRODUCT_SIDE = 64
# A backdrop's levels lie this close together, and its subject differs from it by more than twice
# that.
_BACKDROP = 10
# A pixel has a hue if its chroma is at least so many levels. Hues differ by more than this angle.
_HUE, _OTHER_HUE = 6, np.radians(30)
# Toning a photo moves the brightness of its subject by fewer levels than this.
_OTHER_SHADE = 70
# So much of a product must have another colour.
_RECOLOURED_SHARE = 0.1


def is_page(photo: Photo) -> bool:
    """Return whether a photo is mostly letters on plain paper, or on a plain screen."""
    thumbnail = photo.sketch["thumbnail"]
    paper = np.bincount(thumbnail.ravel()).argmax()
    if np.mean(abs(thumbnail - paper) <= 2 * _PAPER) < _BARE_SHARE:
        return False
    view = grey(photo.at_least(VIEW_SIDE))
    ink, is_uneven = _ink(view)
    is_ink = ink > _INK
    is_stain = (ink > _PAPER) & ~spread(is_ink, 5)
    is_clean = cv2.blur((is_stain | is_uneven).astype(np.float32), _SURROUNDINGS) < _CLUTTER
    is_letter = is_ink & is_clean
    if is_clean.mean() < _CLEAN_SHARE or is_letter.sum() < _CLEAN_INK_SHARE * is_ink.sum():
        return False
    spots, _ = cv2.connectedComponents(is_letter.view(np.uint8))
    return bool(spots > _LETTERS)


def has_other_writing(pair: Pair) -> bool:
    """Return whether one of two pages has ink where the other has none."""
    (coarse, is_uneven), (fine, is_fine_uneven) = map(_ink, pair.views(1.5 * VIEW_SIDE))
    size = size_of(coarse)
    coarse, fine = (cv2.GaussianBlur(ink.astype(np.float32), (0, 0), 0.8) for ink in (coarse, fine))
    fine, is_inside = pair.laid(fine, size)
    is_uneven |= pair.laid(is_fine_uneven.view(np.uint8), size)[0].view(bool)
    is_compared = ~spread(np.pad(is_uneven | ~is_inside, 1, constant_values=True), 15)[1:-1, 1:-1]
    if not pair.is_edge_to_edge or pair.zoom == 1:
        try:
            fine, _ = warped(fine, _finer_fit(coarse * is_compared, fine * is_compared), size)
        except cv2.error:  # No small move makes them agree.
            return True
    # A page that was scanned again, or resampled at an angle, is a little off and a little softer.
    near = np.ones((1, 1) if pair.looks_same else (3, 3))
    for one, other in permutations([coarse * is_compared, fine * is_compared]):
        darkest = np.quantile(one[::2, ::2], 0.999)
        gain = np.sqrt(np.vdot(one, one) / (np.vdot(other, other) + 1))
        is_extra = one - gain * cv2.dilate(other, near) > max(
            _OTHER_INK, _OTHER_INK_SHARE * darkest
        )
        if np.count_nonzero(is_extra) >= _OTHER_PIXELS:
            return True
    return False


def _finer_fit(still: Array, moving: Array) -> Array:
    """Return the small move that fits two pages, which thumbnails place only to within a letter."""
    move = np.eye(2, 3, dtype=np.float32)
    halves = cv2.pyrDown(still), cv2.pyrDown(moving)
    for pages in ([cv2.pyrDown(half) for half in halves], halves):
        _, move = cv2.findTransformECC(*pages, move, cv2.MOTION_AFFINE, _FITTING, None, 3)
        move[:, 2] *= 2
    return move


def _ink(view: Array) -> tuple[Array, Array]:
    """Return how far each pixel is from its paper, and where the paper itself changes."""
    small = np.ascontiguousarray(view[::4, ::4])
    paper = cv2.medianBlur(small, max(5, int(_PAPER_REACH * max(small.shape)) | 1))
    unevenness = cv2.morphologyEx(paper, cv2.MORPH_GRADIENT, None)
    paper, unevenness = (cv2.resize(each, size_of(view)) for each in (paper, unevenness))
    return cv2.absdiff(view, paper), unevenness > _PAPER


def has_backdrop(photo: Photo) -> bool:
    """Return whether a photo is plain along nearly all of its sides."""
    low, high = np.quantile(rim(photo.sketch["thumbnail"]), [0.1, 0.9])
    return bool(high - low <= _BACKDROP)


def has_other_colours(pair: Pair, *, is_grey_a_colour: bool) -> bool:
    """Return whether two photos show one shape before one backdrop, but in different colours."""
    size = _PRODUCT_SIDE, _PRODUCT_SIDE
    coarse, fine = (
        cv2.resize(photo.at_least(VIEW_SIDE), size, interpolation=cv2.INTER_AREA)
        for photo in (pair.coarse, pair.fine)
    )
    backdrop, other_backdrop = (np.median(rim(picture), axis=0) for picture in (coarse, fine))
    if abs(backdrop - other_backdrop).max() > _BACKDROP:
        return False
    fine, is_subject = pair.laid(fine, size)
    is_subject &= abs(np.stack([coarse, fine]) - backdrop).max(axis=(0, 3)) > 2 * _BACKDROP
    is_subject = ~spread(~is_subject, 3)
    colours = [cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb)[is_subject] for picture in (coarse, fine)]
    shade, red, blue = np.transpose(colours, (2, 0, 1)) - np.array([0, 128, 128])[:, None, None]
    chroma = blue + 1j * red
    has_hue = abs(chroma) >= _HUE
    differs = has_hue.all(axis=0) & (abs(np.angle(chroma[0] * chroma[1].conj())) > _OTHER_HUE)
    differs |= abs(shade[0] - shade[1]) > _OTHER_SHADE
    if is_grey_a_colour or not (pair.coarse.is_grey or pair.fine.is_grey):
        differs |= (abs(chroma).max(axis=0) >= 2 * _HUE) & (abs(chroma).min(axis=0) < _HUE / 3)
    return bool(differs.sum() > _RECOLOURED_SHARE * differs.size)
