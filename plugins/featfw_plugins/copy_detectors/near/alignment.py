"""Judging whether two thumbnails show the same picture, by laying one on the other.

1. Move the thumbnail that shows less of the scene onto the other, with the guessed transform.
2. Fit the still one by least squares, as the moved one with another tone curve, another sharpness
   and a small further move (Lucas and Kanade 1981). Make that move, and repeat. Only places that
   already look alike take part, so that a caption does not bend the fit.
3. Measure how well the still thumbnail and the fit agree, as `agreement` describes.
"""

import numpy as np

from featfw import Array, kernel
from featfw_plugins.copy_detectors.near.agreement import likeness, measure_agreement
from featfw_plugins.copy_detectors.near.warp import grid, invert, sample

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
_OUTLIER = np.float32(12)
# Pictures are not compared if one shows this many times the area of the other.
_WIDEST_ZOOM = 5.0
# So many pixels along the rim of each thumbnail are left out. The still one may have a border
# around the moved one, and the edge of that border is blurred further inwards.
_STILL_RIM, _MOVED_RIM = 2, 3
# The fit has three terms for the tone curve, one for the sharpness, and six for the move.
_TERMS, _FIRST_OF_MOVE = 10, 4


def align(first: Array, second: Array, guesses: Array) -> Array:
    """Return the `ALIGNMENT` on N pairs of square thumbnails, given N guesses of the transform."""
    alignments = np.zeros(len(guesses), ALIGNMENT)
    zoom = np.abs(np.linalg.det(guesses[..., :2]))
    pairs = np.flatnonzero((zoom > 1 / _WIDEST_ZOOM) & (zoom < _WIDEST_ZOOM))
    swapped = (zoom < 1)[:, None, None]
    still = np.where(swapped, second, first)[pairs].astype(np.float32)
    moving = np.where(swapped, first, second)[pairs].astype(np.float32)
    transforms = np.where(swapped[pairs], invert(guesses[pairs]), guesses[pairs]).astype(np.float32)
    measures = np.zeros((len(pairs), 5), np.float32)
    _align_each(still, moving, transforms, grid(still.shape[1]), measures)

    is_aligned = measures[:, 4] > 0
    pairs, measures, transforms = pairs[is_aligned], measures[is_aligned], transforms[is_aligned]
    *agreement, share = measures.T
    for name, values in zip(ALIGNMENT.names or (), agreement, strict=False):
        alignments[name][pairs] = values
    covered = np.column_stack([share, share * np.abs(np.linalg.det(transforms[..., :2]))])
    alignments["covered"][pairs] = np.where(swapped[pairs, 0], covered[:, ::-1], covered).clip(0, 1)
    alignments["transform"][pairs] = np.where(swapped[pairs], invert(transforms), transforms)
    return alignments


@kernel(fastmath=True)
def _align_each(
    stills: Array, moving: Array, transforms: Array, places: Array, measures: Array
) -> None:
    """Refine each transform, and fill its row with the agreement and then the share covered.

    The row of a hopeless pair is left as it is.
    """
    side, size = stills.shape[1], places.shape[1]
    terms, maps = np.zeros((_TERMS, size), np.float32), np.zeros((4, size), np.float32)
    moved, inside, weights, fitted = maps[0], maps[1], maps[2], maps[3]
    first = np.zeros(1, np.int64)
    for pair in range(len(stills)):
        still, transform, fits = stills[pair].reshape(size), transforms[pair], 0
        while fits < _FITS:
            sample(moving[pair:], first, transforms[pair:], places, maps[:1])
            _mark_inside(transform, places, side, _STILL_RIM, _MOVED_RIM, inside)
            if not likeness(still, moved, inside, side, weights) > _HOPELESS:
                break
            if fits:
                for i in range(size):
                    miss = (still[i] - fitted[i]) / _OUTLIER
                    damping = np.float32(1) + miss * miss
                    weights[i] /= damping * damping
            _fill_terms(moved, places, side, terms)
            _move(transform, _fit(terms, weights, still, fitted), side)
            fits += 1
        if fits == _FITS:
            is_turned = abs(transform[0, 1]) > abs(transform[0, 0])
            measure_agreement(still, fitted, inside, side, is_turned, measures[pair])
            measures[pair, 4] = _mark_inside(transform, places, side, 0, 0, inside) / size


@kernel(stage=True)
def _mark_inside(
    transform: Array, places: Array, side: int, own_rim: int, other_rim: int, inside: Array
) -> float:
    """Mark with 1 the pixels that lie off the rims of both pictures, and return their number."""
    half, reach, count = np.float32(0.5), np.float32(0.5 - other_rim / side), np.float32(0)
    xx, xy, x0 = transform[0, 0], transform[0, 1], transform[0, 2] - half
    yx, yy, y0 = transform[1, 0], transform[1, 1], transform[1, 2] - half
    own_reach = np.float32(0.5 - own_rim / side)
    for i in range(len(inside)):
        x, y = places[0, i], places[1, i]
        is_inside = (abs(xx * x + xy * y + x0) < reach) & (abs(yx * x + yy * y + y0) < reach)
        is_inside &= (abs(x - half) < own_reach) & (abs(y - half) < own_reach)
        inside[i] = np.float32(1) if is_inside else np.float32(0)
        count += inside[i]
    return float(count)


@kernel(stage=True)
def _fill_terms(moved: Array, places: Array, side: int, terms: Array) -> None:
    """Fill in the pictures that the fit mixes. Their first and last rows take no part in it."""
    total = np.float32(0)
    for i in range(len(moved)):
        total += moved[i]
    mean, count = np.float32(total / len(moved)), len(moved) - 2 * side
    left, here, right = moved[side - 1 :], moved[side:], moved[side + 1 :]
    above, below = moved, moved[2 * side :]
    # The first three terms are a tone curve, and the fourth, the Laplacian, blurs or sharpens.
    one, linear, square = terms[0, side:], terms[1, side:], terms[2, side:]
    laplacian = terms[3, side:]
    for i in range(count):
        one[i], linear[i] = 1, here[i] - mean
    for i in range(count):
        square[i] = linear[i] * linear[i] * np.float32(1 / 255)
    for i in range(count):
        laplacian[i] = above[i] + left[i] + right[i] + below[i] - np.float32(4) * here[i]
    # A small affine move changes a pixel by its gradients times its x, its y and one.
    for k in range(6):
        before, after = (left, right) if k < 3 else (above, below)
        term, place = terms[_FIRST_OF_MOVE + k, side:], places[k % 3, side:]
        for i in range(count):
            term[i] = (after[i] - before[i]) * place[i]


@kernel(stage=True)
def _fit(terms: Array, weights: Array, still: Array, fitted: Array) -> Array:
    """Fill `fitted` with the mix of terms that is closest to `still`, and return its factors."""
    # Each of the normal equations has its right side in the last column.
    equations, weighted = np.empty((_TERMS, _TERMS + 1), np.float64), np.empty_like(still)
    for row in range(_TERMS):
        term = terms[row]
        for i in range(len(still)):
            weighted[i] = term[i] * weights[i]
        for column in range(row, _TERMS + 1):
            other, total = terms[column] if column < _TERMS else still, np.float32(0)
            for i in range(len(still)):
                total += weighted[i] * other[i]
            equations[row, column] = total
        # A slightly heavier diagonal keeps the equations solvable where a picture has no detail.
        equations[row, row] += 1e-5 * equations[row, row] + 0.1
    factors = _solve(equations)
    for i in range(len(still)):
        fitted[i] = 0
    for row in range(_TERMS):
        term, factor = terms[row], np.float32(factors[row])
        for i in range(len(still)):
            fitted[i] += factor * term[i]
    return factors


@kernel(stage=True)
def _solve(equations: Array) -> Array:
    """Solve symmetric, positive definite equations by elimination, from their upper triangle.

    Numba's own `solve` needs SciPy, and nearly doubles the time that this module takes to compile.
    """
    for pivot in range(_TERMS):
        for row in range(pivot + 1, _TERMS):
            ratio = equations[pivot, row] / equations[pivot, pivot]
            for column in range(row, _TERMS + 1):
                equations[row, column] -= ratio * equations[pivot, column]
    solution = equations[:, _TERMS]
    for row in range(_TERMS - 1, -1, -1):
        for column in range(row + 1, _TERMS):
            solution[row] -= equations[row, column] * solution[column]
        solution[row] /= equations[row, row]
    return solution


@kernel(stage=True)
def _move(transform: Array, factors: Array, side: int) -> None:
    """Add to a transform the further move that the factors of a fit imply."""
    # The gradients span two pixels, and are in the contrast of the moved picture.
    unit = 2 / side / max(factors[1], 0.1)
    for axis in range(2):
        per_x, per_y = transform[axis, 0], transform[axis, 1]
        for column in range(3):
            x = min(max(unit * factors[_FIRST_OF_MOVE + column], -0.1), 0.1)
            y = min(max(unit * factors[_FIRST_OF_MOVE + 3 + column], -0.1), 0.1)
            transform[axis, column] += per_x * x + per_y * y
