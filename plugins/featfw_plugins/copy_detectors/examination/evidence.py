"""Signs that one of two photos is nearer to the original. Each returns that photo, or else None."""

import cv2
import numpy as np

from featfw_plugins.copy_detectors.examination.pair import SAME_SCALE, Pair
from featfw_plugins.copy_detectors.examination.photo import VIEW_SIDE, Photo
from featfw_plugins.copy_detectors.examination.pixels import averaged, grey, spread
from featfw_plugins.copy_detectors.examination.residual import rounding_error
from featfw_plugins.copy_detectors.examination.resizing import closest_resizing
from featfw_plugins.copy_detectors.near.warp import grid, invert

# Enlarging misses the finer photo by so many times more than reducing misses the coarser, if the
# finer is the original; or by less than the second number, if it is an enlargement.
_REDUCED, _ENLARGED = 1.25, 0.9
# Rounding to 8 bits leaves an error up to this, in levels.
_ROUNDING = 0.6
# The root mean square error that a step leaves in the coefficients is at most this share of it.
# Rounding to 8 bits adds up to the second number, and resampling the third.
_ERROR_OF_A_STEP, _ERROR_OF_8_BITS, _ERROR_OF_RESAMPLING = 0.3, 0.25, 1.2
# Of two steps that are closer than this ratio, either could have left the error.
_DISTINCT_STEPS = 1.6
# Compression with this step, or that leaves this error, has taken detail that can be seen.
_ROUGH_STEP, _ROUGH_ERROR = 12, 2.5
# Formats that are made from a camera's files, and not by cameras.
_LATER_FORMATS = "WEBP", "AVIF", "GIF"

# A photo is a crop if it leaves out more than this share of the other.
_CROPPED = 0.04
# A frame is looked for at this size. This share of it lies within so many levels of one grey, and
# most of the picture just inside it does not.
_FRAME_SIDE, _FRAME_SHARE, _FRAME_LEVELS = 128, 0.9, 8
# A pixel is marked if it differs by so many levels, and a mark covers less than this share.
_MARKED, _LARGEST_MARK = 20, 0.25
# A mark has at least so many pixels, and the rest differs by at most so many levels in the middle.
_SMALLEST_MARK, _UNTOUCHED = 16, 2
# A veil moves so many of its pixels one way, and multiplies the edges around it by this.
_ONE_WAY, _VEIL_EDGES = 0.9, 1.3
# The marked photo has this share more ink among the marked pixels.
_MORE_INK = 0.2
# Ink is within so many levels of black or white.
_INK = 20


def with_more_detail(pair: Pair) -> Photo | None:
    """Tell a reduced picture from an enlarged one, by which of the two predicts the other."""
    if not pair.looks_same or pair.zoom < SAME_SCALE:
        return None
    coarse, fine, reduction = pair.pixels(pair.coarse), pair.pixels(pair.fine), pair.resizing
    rows, columns = (
        slice(part.start * long // short, part.stop * long // short)
        for part, long, short in zip(reduction.window, fine.shape, coarse.shape, strict=False)
    )
    reducing, enlarging = reduction.miss, closest_resizing(coarse, fine, (rows, columns)).miss
    if enlarging < max(_ROUNDING, _ENLARGED * reducing):
        return pair.coarse
    if enlarging > max(2 * _ROUNDING, _REDUCED * reducing):
        return pair.fine
    # Both ways miss alike if rough compression hides the difference.
    is_rough = pair.fine.step > max(_ROUGH_STEP, _DISTINCT_STEPS * pair.coarse.step)
    return pair.coarse if is_rough else None


def compressed_less(pair: Pair) -> Photo | None:
    """Find the earlier of two savings. The later is the one whose step explains what differs."""
    if not pair.is_same:
        return None
    error = rounding_error(pair.resizing.made, pair.resizing.found)
    error -= _ERROR_OF_8_BITS if pair.zoom == 1 else _ERROR_OF_RESAMPLING
    steps = {
        photo: photo.facts.step / zoom
        for photo, zoom in ((pair.coarse, 1), (pair.fine, pair.zoom))
        if photo.facts.step is not None
    }
    suspects = [photo for photo, step in steps.items() if error <= _ERROR_OF_A_STEP * step]
    if len(steps) == 1:
        (declared,) = steps
        other = pair.other(declared)
        if suspects and (error > _ROUGH_ERROR or not steps[declared]):
            return other
        return declared if other.facts.format in _LATER_FORMATS else other
    if len(suspects) == 1:
        return pair.other(suspects[0])
    if not steps or pair.zoom > 1:
        return None
    gentle, rough = sorted(steps, key=steps.__getitem__)
    if steps[rough] <= _DISTINCT_STEPS * steps[gentle]:
        return None
    # If both steps are large enough, the smaller one came last, or more would differ.
    return rough if suspects else gentle


def with_right_extent(pair: Pair) -> Photo | None:
    """Prefer a photo to its crop, and to itself within a plain border."""
    outer, inner = sorted(pair.covered, key=pair.covered.__getitem__)
    is_inside = pair.covered[inner] >= 1 - _CROPPED / 2
    if not (pair.is_one_exposure and is_inside and pair.covered[outer] < 1 - _CROPPED):
        return None
    transform = pair.transform if outer is pair.coarse else invert(pair.transform)
    view = averaged(grey(outer.at_least(_FRAME_SIDE)), (_FRAME_SIDE, _FRAME_SIDE))
    is_outside = (abs(transform @ grid(_FRAME_SIDE) - 0.5) > 0.5).any(axis=0).reshape(view.shape)
    # The fit may be a pixel off, so the pixels along the seam count for neither side.
    border = view[~spread(~is_outside, 3)]
    just_inside = view[spread(is_outside, 5) & ~spread(is_outside, 3)]
    if not border.size:
        return outer
    level = np.median(border)
    if np.mean(abs(border - level) <= _FRAME_LEVELS) < _FRAME_SHARE:
        return outer
    # Without a seam, the margin may as well be the picture's own backdrop.
    return inner if np.median(abs(just_inside - level)) > _FRAME_LEVELS else None


def unmarked(pair: Pair) -> Photo | None:
    """Find the photo without a caption or watermark that the other has."""
    if not pair.is_edge_to_edge or pair.has_two_times or pair.is_same:
        return None
    views = pair.views(VIEW_SIDE)
    difference = cv2.subtract(*(cv2.blur(view, (3, 3)) for view in views), dtype=cv2.CV_16S)
    is_marked = abs(difference) > _MARKED
    is_rest_alike = np.median(abs(difference[::4, ::4])) <= _UNTOUCHED
    if not (is_rest_alike and _SMALLEST_MARK < is_marked.sum() < _LARGEST_MARK * is_marked.size):
        return None
    # A mark is black or white ink, or else a veil that only lightens or darkens, and adds edges.
    ink = [np.mean((view[is_marked] <= _INK) | (view[is_marked] >= 255 - _INK)) for view in views]
    around = spread(is_marked, 5)
    edges = [cv2.morphologyEx(view, cv2.MORPH_GRADIENT, None)[around].mean() for view in views]
    is_veil = abs(np.sign(difference[is_marked]).mean()) > _ONE_WAY
    if is_veil and max(edges) > _VEIL_EDGES * min(edges):
        return pair.coarse if edges[0] < edges[1] else pair.fine
    if abs(ink[0] - ink[1]) > _MORE_INK:
        return pair.coarse if ink[0] < ink[1] else pair.fine
    return None
