"""A first guess of the transform between two photos, from their keypoints alone.

1. Match each keypoint of the first photo with the one of the second that has the closest code.
2. The two frames of a match imply a transform of the whole picture. Try each match's transform,
   and take the one that the most other matches agree with. Close codes count more.
3. If enough agree, fit an affine transform to their frames by least squares.

Most proposed pairs end at step 2, after a microsecond or two and before any thumbnail is read.
"""

import numpy as np

from featfw import Array, kernel
from featfw_plugins.copy_detectors.near.keypoints import FRAME_UNIT
from featfw_plugins.copy_detectors.near.proposals import WHOLE_WEIGHT, differing_bits

# Codes that differ in more bits do not match. Few unrelated patches are this close.
_FURTHEST = 17
# A match counts one for each bit by which it is within `_FURTHEST`. This takes three fair matches,
# or two very close ones.
_LEAST_SUPPORT = 24
# A match may be this far from where another's transform puts it, in unit coordinates: a little,
# plus a share of the way between the two, since one frame's size and angle are rough.
_SLACK, _SLACK_SHARE = 0.02, 0.2
# The share by which the axes of a frame may differ from those that the transform expects.
_AXIS_SLACK = 0.4
# A frame's axes are known less exactly than its centre, so they only steady the fit.
_FIT_WEIGHTS = np.array([0.1, 0.1, 1.0])


def guess_transforms(codes: Array, frames: Array, pairs: Array) -> tuple[Array, Array]:
    """Return those pairs of rows that have a guess, and the guesses, from first to second."""
    sums, matches = np.zeros((len(pairs), 5, 3)), np.empty((codes.shape[1], 3), np.int64)
    _match(codes, frames, pairs, sums, matches)
    is_guessed = sums[:, 2, 2] > 0
    sums = sums[is_guessed]
    return pairs[is_guessed], sums[:, 3:] @ np.linalg.inv(sums[:, :3])


@kernel(stage=True)
def _add_to_fit(source: Array, target: Array, sums: Array) -> None:
    """Add two matching frames to the normal equations: three rows for sources, two for targets."""
    # The columns of a frame are two directions and a place, and the transform moves all three.
    for column in range(3):
        x, y = source[0, column] * FRAME_UNIT, source[1, column] * FRAME_UNIT
        u, v = target[0, column] * FRAME_UNIT, target[1, column] * FRAME_UNIT
        values = x, y, 1.0 if column == 2 else 0.0, u, v
        for row in range(5):
            for k in range(3):
                sums[row, k] += _FIT_WEIGHTS[column] ** 2 * values[row] * values[k]


@kernel()
def _match(codes: Array, frames: Array, pairs: Array, sums: Array, matches: Array) -> None:
    """For each pair with enough support, add the matches that agree to its `sums`."""
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        count = 0
        for i in range(codes.shape[1]):
            # The distance and the position are packed in one number, whose minimum vectorises.
            closest = 1 << 30
            for j in range(codes.shape[1]):
                closest = min(closest, differing_bits(codes[first, i], codes[second, j]) << 16 | j)
            distance, j = closest >> 16, closest & 0xFFFF
            if distance <= _FURTHEST and codes[first, i] and codes[second, j]:
                matches[count, 0], matches[count, 1] = i, j
                matches[count, 2] = (_FURTHEST + 1 - distance) * (1 if i + j else WHOLE_WEIGHT)
                count += 1
        best, most = -1, _LEAST_SUPPORT - 1
        # One more turn repeats the best match, to fit those that agree with it.
        for turn in range(count + 1):
            seed = turn if turn < count else best
            if seed < 0:
                break
            one, other = frames[first, matches[seed, 0]], frames[second, matches[seed, 1]]
            a, b = np.float64(one[0, 0]), np.float64(one[0, 1])
            c, d = np.float64(one[1, 0]), np.float64(one[1, 1])
            # This is the second frame's axes times the inverse of the first's.
            area = a * d - b * c
            xx = (other[0, 0] * d - other[0, 1] * c) / area
            xy = (other[0, 1] * a - other[0, 0] * b) / area
            yx = (other[1, 0] * d - other[1, 1] * c) / area
            yy = (other[1, 1] * a - other[1, 0] * b) / area
            support = 0
            for match in range(count):
                i, j = matches[match, 0], matches[match, 1]
                # The way from the seed to this match, transformed, must be the way in the second.
                x, y = frames[first, i, 0, 2] - one[0, 2], frames[first, i, 1, 2] - one[1, 2]
                u, v = frames[second, j, 0, 2] - other[0, 2], frames[second, j, 1, 2] - other[1, 2]
                miss = (xx * x + xy * y - u) ** 2 + (yx * x + yy * y - v) ** 2
                if miss > (_SLACK / FRAME_UNIT) ** 2 + _SLACK_SHARE**2 * (u * u + v * v):
                    continue
                # So must the first axis of its frame, which holds its size and its angle.
                x, y = frames[first, i, 0, 0], frames[first, i, 1, 0]
                u, v = frames[second, j, 0, 0], frames[second, j, 1, 0]
                miss = (xx * x + xy * y - u) ** 2 + (yx * x + yy * y - v) ** 2
                if miss <= _AXIS_SLACK**2 * (u * u + v * v):
                    support += matches[match, 2]
                    if turn == count:
                        _add_to_fit(frames[first, i], frames[second, j], sums[pair])
            if support > most:
                best, most = seed, support
