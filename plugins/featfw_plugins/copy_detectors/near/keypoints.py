"""Keypoints: spots of a picture that are found again after it is cropped, scaled or turned.

1. Blur the picture more and more. Each blur is a *level*.
2. At each level, take the determinant of the Hessian matrix. It is large at blobs and saddles of
   that level's size, and zero along straight edges (Lindeberg 1998).
3. Keep the strongest peaks over place and level. The whole picture counts as one more keypoint,
   which serves stretched copies and pictures with few peaks.
4. Lay a square patch on each. Turn it so that it gets brighter to the right, and mirror it if that
   makes its top left and bottom right corners the brighter pair. A turned or mirrored copy thus
   gives the same patch. The transform from the patch to the picture is the keypoint's *frame*.
5. The keypoint's *code* is the signs of 64 slow cosine waves in the patch. Signs do not change
   with brightness or contrast.
"""

import math
from functools import cache

import numpy as np

from featfw import Array, kernel
from featfw_plugins.copy_detectors.near.warp import grid, sample

# Frames are stored as int16 in these units, which resolve a fiftieth of a pixel.
FRAME_UNIT = 1 / 8192

# The side of a patch, in standard deviations of its blur. Smaller patches look too much alike, and
# larger ones are more often cut by a crop or a caption.
_PATCH_WIDTH = 11.0
# Samples along a patch's side: the fewest that hold 32 waves of each symmetry.
_PATCH_SIDE = 9
# A peak is this many standard deviations inside the picture, so that most of its patch is too.
_MARGIN = 3.0
# The response to a blob about one grey level deep. Anything weaker is rounding noise.
_FAINTEST = 0.05
# The whole picture's patch leaves out the rim, which a border or a turn would spoil.
_WHOLE_WIDTH = 0.8
_CODE_BITS = 64


def find_keypoints(grey: Array, blurs: tuple[float, ...], codes: Array, frames: Array) -> Array:
    """Fill uint64 `codes` and int16 `frames` (N×2×3), and return the levels of a uint8 picture.

    `blurs` are the levels' standard deviations in pixels, each the same multiple of the last.
    Entries for which there is no keypoint are left as they are.
    """
    levels = np.empty((len(blurs), *grey.shape), np.float32)
    _find(grey, *_blur_plan(blurs), *_patch_filters(), levels, codes, frames)
    return levels


@kernel()
def _find(
    grey: Array,
    steps: Array,
    weights: Array,
    sigmas: Array,
    places: Array,
    directions: Array,
    waves: Array,
    levels: Array,
    codes: Array,
    frames: Array,
) -> None:
    """Take all the steps in one call, so that the interpreter lock changes hands only once."""
    responses, line = np.empty_like(levels), np.empty(grey.shape[1] + 4 * steps[-1], np.float32)
    _blur(grey, levels, responses, steps, weights, sigmas, line)
    # No two peaks are side by side, so at most half of the places hold one.
    peaks = np.empty((levels.size // 2, 5), np.float32)
    found = _find_peaks(responses, sigmas, peaks)
    if not found:
        return
    # The whole picture is stronger than any peak, so it becomes the first keypoint. It is read
    # from a middle level, because a stretched copy is blurred unlike its original.
    whole = peaks[found]
    whole[0], whole[1], whole[2], whole[3], whole[4] = np.inf, len(sigmas) // 2, 0.5, 0.5, 0
    count = min(found + 1, len(codes))
    strongest, which = np.empty((count, 5), np.float32), np.empty(count, np.int64)
    _pick_strongest(peaks[: found + 1], strongest, which)
    patches = np.zeros((count, 2, 3), np.float32)
    values = np.empty((count, _PATCH_SIDE**2), np.float32)
    _describe(levels, strongest, which, places, directions, waves, patches, values, codes, frames)


@cache
def _blur_plan(blurs: tuple[float, ...]) -> tuple[Array, Array, Array]:
    """Return the spacing and the weights of five taps that take each level to the next.

    The taps are (w, 1 − 2w, w) applied twice, which adds 4 w spacing² to the variance.
    """
    added = np.diff(np.square(blurs), prepend=0)
    steps = np.ceil(np.sqrt(added) - 1e-6)
    sides = added / (4 * steps**2)
    weights = [np.convolve([w, 1 - 2 * w, w], [w, 1 - 2 * w, w]) for w in sides]
    return steps.astype(np.uint8), np.array(weights, np.float32), np.array(blurs, np.float32)


@cache
def _patch_filters() -> tuple[Array, Array, Array]:
    """Return a patch's places around (0, 0), its three directions, and its waves.

    The directions measure the gradient along x, the gradient along y, and the handedness. The waves
    go from slow to fast, and alternate between those that mirroring keeps and those that it
    negates.
    """
    x, y, one = grid(_PATCH_SIDE)
    # The three slowest waves and the handedness are left out: step 4 has fixed their signs.
    pairs = [(u, v) for u in range(_PATCH_SIDE) for v in range(_PATCH_SIDE) if max(u, v) > 1]
    pairs.sort(key=lambda pair: math.hypot(*pair))
    kept, negated = ([pair for pair in pairs if pair[1] % 2 == odd] for odd in (0, 1))
    chosen = [pair for both in zip(kept, negated, strict=False) for pair in both][:_CODE_BITS]
    waves = np.array([np.cos(np.pi * u * x) * np.cos(np.pi * v * y) for u, v in chosen])
    x, y = x - 0.5, y - 0.5
    # Every patch gradients along x, which would otherwise push some bits one way.
    waves -= np.outer((waves * x).sum(axis=1) / (x * x).sum(), x)
    # The window makes the gradient nearly the same however the square patch is turned.
    window = np.exp(-8 * (x * x + y * y))
    directions = np.array([x * window, y * window, x * y], np.float32)
    return np.array([x, y, one], np.float32), directions, waves.astype(np.float32)


@kernel(fastmath=True)
def _blur(
    grey: Array,
    levels: Array,
    responses: Array,
    steps: Array,
    weights: Array,
    sigmas: Array,
    line: Array,
) -> None:
    """Fill the levels from the picture, and the responses but for their rim."""
    count, height, width = levels.shape
    for y in range(height):
        for x in range(width):
            levels[0, y, x] = grey[y, x]
    for k in range(count):
        step = int(steps[k])
        far, near, middle = weights[k, 0], weights[k, 1], weights[k, 2]
        # This level's responses are not needed yet, so they hold the result of the first pass.
        for y in range(height):
            source = k - 1 if k else 0
            for x in range(width):
                line[x + 2 * step] = levels[source, y, x]
            for x in range(2 * step):
                line[x] = levels[source, y, 0]
                line[x + 2 * step + width] = levels[source, y, width - 1]
            for x in range(width):
                responses[k, y, x] = (
                    far * (line[x] + line[x + 4 * step])
                    + near * (line[x + step] + line[x + 3 * step])
                    + middle * line[x + 2 * step]
                )
        for y in range(height):
            top, up = max(y - 2 * step, 0), max(y - step, 0)
            down, bottom = min(y + step, height - 1), min(y + 2 * step, height - 1)
            for x in range(width):
                levels[k, y, x] = (
                    far * (responses[k, top, x] + responses[k, bottom, x])
                    + near * (responses[k, up, x] + responses[k, down, x])
                    + middle * responses[k, y, x]
                )
        # Times the variance squared, a blob responds alike at any size. Pixels add a quarter.
        variance = sigmas[k] * sigmas[k] + np.float32(0.25)
        for y in range(height - 2):
            above, here, below = levels[k, y], levels[k, y + 1], levels[k, y + 2]
            for x in range(width - 2):
                twice = here[x + 1] + here[x + 1]
                xx, yy = here[x] + here[x + 2] - twice, above[x + 1] + below[x + 1] - twice
                xy = (above[x] + below[x + 2] - above[x + 2] - below[x]) * np.float32(0.25)
                responses[k, y + 1, x + 1] = abs(xx * yy - xy * xy) * variance * variance


@kernel(stage=True)
def _find_peaks(responses: Array, sigmas: Array, peaks: Array) -> int:
    """List each peak's strength, level to sample, x, y and patch width, and return their number."""
    count, height, width = responses.shape
    found = 0
    for k in range(1, count - 1):
        margin = int(_MARGIN * sigmas[k])
        for y in range(margin, height - margin):
            for x in range(margin, width - margin):
                value = responses[k, y, x]
                left, right = responses[k, y, x - 1], responses[k, y, x + 1]
                up, down = responses[k, y - 1, x], responses[k, y + 1, x]
                finer, coarser = responses[k - 1, y, x], responses[k + 1, y, x]
                # One test of all six is quicker than six tests that the processor cannot predict.
                if value <= max(left, right, up, down, finer, coarser):
                    continue
                if value < _FAINTEST or value < max(
                    responses[k, y - 1, x - 1],
                    responses[k, y - 1, x + 1],
                    responses[k, y + 1, x - 1],
                    responses[k, y + 1, x + 1],
                ):
                    continue
                # Along each axis, the peak is at the top of a parabola through three responses.
                dx = 0.5 * (right - left) / (2.0 * value - left - right)
                dy = 0.5 * (down - up) / (2.0 * value - up - down)
                dk = 0.5 * (coarser - finer) / (2.0 * value - finer - coarser)
                sigma = sigmas[k] * (sigmas[1] / sigmas[0]) ** dk
                # Large peaks are preferred, because they survive shrinking and compression.
                peaks[found, 0], peaks[found, 1] = value * sigma, k - 1
                peaks[found, 2], peaks[found, 3] = (x + 0.5 + dx) / width, (y + 0.5 + dy) / height
                peaks[found, 4] = _PATCH_WIDTH * sigma
                found += 1
    return found


@kernel(stage=True)
def _pick_strongest(peaks: Array, strongest: Array, which: Array) -> None:
    """Copy the strongest peaks in order, and list their levels."""
    for n in range(len(strongest)):
        best = 0
        for other in range(len(peaks)):
            if peaks[other, 0] > peaks[best, 0]:
                best = other
        for column in range(5):
            strongest[n, column] = peaks[best, column]
        which[n], peaks[best, 0] = peaks[best, 1], -1


@kernel(fastmath=True)
def _describe(
    levels: Array,
    peaks: Array,
    which: Array,
    places: Array,
    directions: Array,
    waves: Array,
    patches: Array,
    values: Array,
    codes: Array,
    frames: Array,
) -> None:
    """Fill `codes` and `frames` from the peaks. `patches` and `values` are room to work in."""
    for n in range(len(peaks)):
        for axis in range(2):
            patches[n, axis, 2] = peaks[n, 2 + axis]
            patches[n, axis, axis] = peaks[n, 4] / levels.shape[2 - axis] if n else _WHOLE_WIDTH
    sample(levels, which, patches, places, values)
    for n in range(len(peaks)):
        cos = sin = np.float32(0)
        for i in range(values.shape[1]):
            cos += values[n, i] * directions[0, i]
            sin += values[n, i] * directions[1, i]
        gradient = math.sqrt(cos * cos + sin * sin)
        if gradient > 0:
            across, down = patches[n, 0, 0] / gradient, patches[n, 1, 1] / gradient
            patches[n, 0, 0], patches[n, 0, 1] = across * cos, -across * sin
            patches[n, 1, 0], patches[n, 1, 1] = down * sin, down * cos
    sample(levels, which, patches, places, values)
    for n in range(len(peaks)):
        handedness = np.float32(0)
        for i in range(values.shape[1]):
            handedness += values[n, i] * directions[2, i]
        code = 0
        for bit in range(len(waves)):
            wave = np.float32(0)
            for i in range(values.shape[1]):
                wave += values[n, i] * waves[bit, i]
            code = 2 * code + int(wave > 0)
        # Mirroring the patch top to bottom negates every second wave.
        codes[n] = code ^ 0x5555555555555555 if handedness < 0 else code
        for axis in range(2):
            if handedness < 0:
                patches[n, axis, 1] = -patches[n, axis, 1]
            for column in range(3):
                frames[n, axis, column] = patches[n, axis, column] / FRAME_UNIT
