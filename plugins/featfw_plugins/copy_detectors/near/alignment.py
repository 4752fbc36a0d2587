"""Judging whether two thumbnails show the same picture, by laying one on the other.

1. Move the thumbnail that shows less of the scene onto the other, with the guessed transform.
2. Fit the still one by least squares, as the moved one with another tone curve, another sharpness
   and a small further move (Lucas and Kanade 1981). Make that move, and repeat. Only places that
   already look alike take part, so that a caption does not bend the fit.
3. Compare the gradients of the still thumbnail and of the fit, in small windows. Every window with
   some detail counts alike, so that a bold watermark or border cannot outvote the rest.
4. The *score* is the agreement of the gradients along x or of those along y, whichever is lower,
   because a horizon or the lines of a page agree in one direction only.
5. The *change* is the share of the windows that clearly disagree. It tells a copy from another
   subject before the same backdrop. What is *intact* is the share with detail that agrees closely.

Bands with the shape of a caption count less in the score, and the change is also given without
them. Every function works on N pairs at once.
"""

from functools import cache

import numpy as np

from featfw import Array
from featfw_plugins.copy_detectors.near.warp import grid, invert, warp

# What is known of a pair. Pairs that cannot be aligned have a score of 0.
ALIGNMENT = np.dtype(
    [
        ("score", "<f4"),
        ("change", "<f4"),
        ("change_beside_captions", "<f4"),
        ("intact", "<f4"),
        # This is the share of each picture that the other one shows too.
        ("covered", "<f4", (2,)),
        # This leads from the first picture to the second.
        ("transform", "<f4", (2, 3)),
    ]
)

# The guess is rarely off by more than a pixel, which this many fits remove.
_FITS = 3
# A pair that is less alike than this before any fit never reaches the score of a copy.
_HOPELESS = 0.3
# A pixel that the last fit missed by this many grey levels counts a quarter in the next.
_OUTLIER = 12
# Pictures are not compared if one shows this many times the area of the other.
_WIDEST_ZOOM = 5.0
# So many pixels along the rim of each thumbnail are left out. The still one may have a border
# around the moved one, and the edge of that border is blurred further inwards.
_STILL_RIM, _MOVED_RIM = 2, 3
# A window is a square of this many pixels a side. Neighbouring windows overlap by half.
_WINDOW = 4
# The squared gradient that rounding and compression leave in a flat area, in grey levels over two
# pixels. Windows with less detail than this count little.
_NOISE = 4.0
# This many windows of disagreement are added, so that a speck of agreeing detail is not a copy.
_DOUBT = 6.0
# A window has changed if its squared error exceeds these shares of its own detail and of the
# picture's mean detail together.
_CHANGED_OWN, _CHANGED_MEAN = 0.3, 0.1
# A window is intact if its squared error is under this share of its detail, along x and along y.
_INTACT_ERROR = 0.1
# Letters blur to a patchy band, so a caption's extent is judged by this share of that error.
_TOUCHED = 0.15
# The most height of a caption with its blur, and its least width, as shares of the picture. Two
# subjects side by side seldom fill so long and low a band.
_CAPTION_HEIGHT, _CAPTION_WIDTH = 0.3, 0.55
# What leaving out a caption costs the score. It keeps look-alikes from gaining by it.
_CAPTION_COST = 0.12


def align(first: Array, second: Array, guesses: Array) -> Array:
    """Return the `ALIGNMENT` on N pairs of square thumbnails, given N guesses of the transform."""
    alignments = np.zeros(len(guesses), ALIGNMENT)
    zoom = np.abs(np.linalg.det(guesses[..., :2]))
    pairs = np.flatnonzero((zoom > 1 / _WIDEST_ZOOM) & (zoom < _WIDEST_ZOOM))
    swapped = (zoom < 1)[:, None, None]
    still = np.where(swapped, second, first)[pairs].astype(np.float32)
    moving = np.where(swapped, first, second)[pairs].astype(np.float32)
    transforms = np.where(swapped[pairs], invert(guesses[pairs]), guesses[pairs]).astype(np.float32)
    trust: Array = np.ones_like(still)
    for _ in range(_FITS):
        moved, inside = _lay(moving, transforms)
        likeness, overall = _likeness(still, moved, inside)
        hopeful = overall > _HOPELESS
        pairs, transforms = pairs[hopeful], transforms[hopeful]
        still, moving, inside = still[hopeful], moving[hopeful], inside[hopeful]
        if not len(pairs):
            return alignments
        fitted, move = _fit(still, moved[hopeful], (likeness * trust)[hopeful] * inside)
        trust = 1 / np.square(1 + np.square((still - fitted) / _OUTLIER))
        transforms += transforms[..., :2] @ move
    turned = np.abs(transforms[:, 0, 1]) > np.abs(transforms[:, 0, 0])
    measures = _compare(still, fitted, inside, turned)
    for name, values in zip(ALIGNMENT.names or (), measures, strict=False):
        alignments[name][pairs] = values
    share = _within(transforms, still.shape[1], 0).mean(axis=(1, 2))
    covered = np.column_stack([share, share * np.abs(np.linalg.det(transforms[..., :2]))])
    alignments["covered"][pairs] = np.where(swapped[pairs, 0], covered[:, ::-1], covered).clip(0, 1)
    alignments["transform"][pairs] = np.where(swapped[pairs], invert(transforms), transforms)
    return alignments


def _lay(moving: Array, transforms: Array) -> tuple[Array, Array]:
    """Return the moved thumbnails, and which of their pixels can be compared."""
    side = moving.shape[1]
    inside = _within(transforms, side, _MOVED_RIM / side)
    rim = _STILL_RIM
    inside[:, :rim] = inside[:, -rim:] = inside[..., :rim] = inside[..., -rim:] = False
    return warp(moving, transforms, side), inside


def _within(transforms: Array, side: int, margin: float) -> Array:
    """Return which pixels the transforms put inside the other picture, by at least `margin`."""
    within = np.abs(transforms @ grid(side) - 0.5) < 0.5 - margin
    return np.asarray(within[:, 0] & within[:, 1]).reshape(-1, side, side)


def _likeness(still: Array, moved: Array, inside: Array) -> tuple[Array, Array]:
    """Return the weight of each pixel in the fit, and the mean correlation of the gradients."""
    one, other = _gradients(still) * inside, _gradients(moved) * inside
    detail = np.sqrt(_windows((one * one).sum(axis=0)) * _windows((other * other).sum(axis=0)))
    likeness = _windows((one * other).sum(axis=0)).clip(0) / (detail + _NOISE)
    overall = likeness.sum(axis=(1, 2)) / ((detail / (detail + _NOISE)).sum(axis=(1, 2)) + _DOUBT)
    spread = _window_weights(still.shape[1]) * (_WINDOW / 2)
    # The power gives a window that half agrees a sixteenth of the weight.
    return spread @ np.square(np.square(likeness)) @ spread.T, overall


def _fit(still: Array, moved: Array, weights: Array) -> tuple[Array, Array]:
    """Return the best imitation of `still` by `moved`, and the further move that it implies."""
    count, side = still.shape[:2]
    gradients = _gradients(moved).reshape(2, count, 1, -1)
    terms = np.zeros((count, 10, side * side), np.float32)
    values = moved.reshape(count, -1) - moved.mean(axis=(1, 2))[:, None]
    # The first three terms are a tone curve, and the fourth, the Laplacian, blurs or sharpens.
    terms[:, 0], terms[:, 1], terms[:, 2] = 1, values, values * values / 255
    terms[:, 3, side:-side] = -4 * values[:, side:-side]
    for start in (0, side - 1, side + 1, 2 * side):
        terms[:, 3, side:-side] += values[:, start : start + side * (side - 2)]
    # A small affine move changes a pixel by its gradients times its x, its y and one.
    np.multiply(gradients[0], grid(side), out=terms[:, 4:7])
    np.multiply(gradients[1], grid(side), out=terms[:, 7:])
    weighted = terms * weights.reshape(count, 1, -1)
    normal = weighted @ terms.swapaxes(1, 2)
    # A slightly heavier diagonal keeps the equations solvable where a picture has no detail.
    normal += (1e-5 * normal + 0.1) * np.eye(10, dtype=np.float32)
    factors = np.linalg.solve(normal, weighted @ still.reshape(count, -1, 1))
    # The gradients span two pixels, and are in the contrast of the moved picture.
    contrast = np.maximum(factors[:, 1:2], 0.1)
    move = factors[:, 4:].reshape(count, 2, 3) * (2 / side) / contrast
    return (factors.swapaxes(1, 2) @ terms).reshape(still.shape), move.clip(-0.1, 0.1)


def _compare(still: Array, fitted: Array, inside: Array, turned: Array) -> tuple[Array, ...]:
    """Return the score of each pair, its change, its change beside captions, and what is intact."""
    one, other = _gradients(still) * inside, _gradients(fitted) * inside
    detail, error = _windows(one * one + other * other), _windows(np.square(one - other))
    area = _windows(inside.astype(np.float32)).sum(axis=(1, 2)) + 1
    mean_detail = (detail.sum(axis=(0, 2, 3)) / area)[:, None, None]
    allowed = _CHANGED_OWN * detail.sum(axis=0) + _CHANGED_MEAN * mean_detail
    changed = error.sum(axis=0) > allowed + _NOISE
    touched = error.sum(axis=0) > allowed * _TOUCHED + _NOISE
    kept = np.ones_like(changed)
    # Each of the two pictures may have a caption. That of a turned picture runs downwards.
    for _ in range(2):
        kept &= ~_caption(touched & kept)
    kept &= ~(_caption((touched & kept).swapaxes(1, 2)).swapaxes(1, 2) & turned[:, None, None])

    def score(counted: Array | bool) -> Array:
        weights = counted / (detail + _NOISE)
        agreeing, total = ((part * weights).sum(axis=(2, 3)) for part in (detail - error, detail))
        return np.asarray((agreeing / (total + _DOUBT)).min(axis=0))

    best = np.maximum(score(True), score(kept) - _CAPTION_COST)
    intact = (error < _INTACT_ERROR * detail - _NOISE / 4).all(axis=0)
    return best, *(part.sum(axis=(1, 2)) / area for part in (changed, changed & kept, intact))


def _caption(touched: Array) -> Array:
    """Return the most touched band of rows, as N×rows×1, or no rows if it is not like a caption."""
    side = touched.shape[1]
    bands, widths = _runs(side, round(_CAPTION_HEIGHT * side)), touched.mean(axis=2)
    rows = bands[(widths @ bands.T).argmax(axis=1)]
    gaps = ~(touched & rows[:, :, None]).any(axis=1)
    long = ~(gaps @ _runs(side, round(_CAPTION_WIDTH * side)).T).all(axis=1)
    # A band that is only a part of a taller change has a much touched row just outside it.
    beyond = np.minimum(widths[:, 1:], widths[:, :-1]) * (rows[:, 1:] != rows[:, :-1])
    low = beyond.max(axis=1) < _CAPTION_WIDTH / 2
    return np.asarray(rows & (long & low)[:, None])[:, :, None]


@cache
def _runs(side: int, length: int) -> Array:
    """Return a row of `side` booleans for each place where a run of this length fits."""
    offsets = np.arange(side) - np.arange(side - length + 1)[:, None]
    return (offsets >= 0) & (offsets < length)


def _gradients(pictures: Array) -> Array:
    """Return differences over two pixels along x and along y, 2×N×side×side, but for the rim."""
    side, values = pictures.shape[1], pictures.reshape(-1)
    gradients = np.zeros((2, len(values)), np.float32)
    np.subtract(values[2:], values[:-2], out=gradients[0, 1:-1])
    np.subtract(values[2 * side :], values[: -2 * side], out=gradients[1, side:-side])
    return gradients.reshape(2, *pictures.shape)


def _windows(values: Array) -> Array:
    """Return the mean of each window, over the last two axes."""
    weights = _window_weights(values.shape[-1])
    return np.asarray(weights.T @ values @ weights)


@cache
def _window_weights(side: int) -> Array:
    return (_runs(side, _WINDOW)[:: _WINDOW // 2].T / _WINDOW).astype(np.float32)
