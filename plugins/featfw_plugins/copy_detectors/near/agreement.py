"""How well two aligned thumbnails agree.

1. Compare their gradients, in small windows. Every window with some detail counts alike, so that a
   bold watermark or border cannot outvote the rest.
2. The *score* is the agreement of the gradients along x or of those along y, whichever is lower,
   because a horizon or the lines of a page agree in one direction only.
3. The *change* is the share of the windows that clearly disagree. It tells a copy from another
   subject before the same backdrop. What is *intact* is the share with detail that agrees closely.

Bands with the shape of a caption count less in the score, and the change is also given without
them. A thumbnail comes as one flat row of side² pixels. `inside` is 1 at those that can be
compared, and 0 at the others, which include a rim of two pixels.
"""

import numpy as np

from featfw import Array, kernel

# A window is a square of 4×4 pixels. Neighbouring windows overlap by half.
_WINDOW, _STEP = 4, 2
# The squared gradient that rounding and compression leave in a flat area, in grey levels over two
# pixels. Windows with less detail than this count little.
_NOISE = np.float32(4)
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
# What `_gradient_products` gives: each picture's gradient squared, and the product of the two.
_ONE, _OTHER, _BOTH = 0, 1, 2


@kernel(fastmath=True)
def _gradient_products(one: Array, other: Array, inside: Array, side: int) -> Array:
    """Return the mean of each product in each window, as axes × products × rows × columns."""
    count = side // _STEP - 1
    means, sums = np.empty((2, 3, count, count), np.float32), np.empty((3, side), np.float32)
    for axis in range(2):
        step = side if axis else 1
        for row in range(count):
            for product in range(3):
                for x in range(side):
                    sums[product, x] = 0
            for y in range(max(_STEP * row, 1), min(_STEP * row + _WINDOW, side - 1)):
                before, after, counts = y * side - step, y * side + step, inside[y * side :]
                one_before, one_after = one[before:], one[after:]
                other_before, other_after = other[before:], other[after:]
                for x in range(side):
                    first = (one_after[x] - one_before[x]) * counts[x]
                    second = (other_after[x] - other_before[x]) * counts[x]
                    sums[_ONE, x] += first * first
                    sums[_OTHER, x] += second * second
                    sums[_BOTH, x] += first * second
            for product in range(3):
                line, out = sums[product], means[axis, product, row]
                for x in range(count):
                    total = line[2 * x] + line[2 * x + 1] + line[2 * x + 2] + line[2 * x + 3]
                    out[x] = total * np.float32(1 / _WINDOW**2)
    return means


@kernel(stage=True)
def likeness(one: Array, other: Array, inside: Array, side: int, weights: Array) -> float:
    """Fill in how alike each pixel's surroundings are. Return the gradients' mean correlation."""
    means = _gradient_products(one, other, inside, side)
    along_x, along_y, count = means[0], means[1], means.shape[2]
    powers, alike, detailed = np.empty((count, count), np.float32), np.float32(0), np.float32(0)
    for y in range(count):
        for x in range(count):
            first = along_x[_ONE, y, x] + along_y[_ONE, y, x]
            detail = np.sqrt(first * (along_x[_OTHER, y, x] + along_y[_OTHER, y, x]))
            product = max(along_x[_BOTH, y, x] + along_y[_BOTH, y, x], np.float32(0))
            correlation = product / (detail + _NOISE)
            alike, detailed = alike + correlation, detailed + detail / (detail + _NOISE)
            # The power gives a window that half agrees a sixteenth of the weight.
            powers[y, x] = correlation * correlation * correlation * correlation
    # Each pixel off the rim lies in four windows.
    for y in range(_STEP, side - _STEP):
        upper, lower, start = powers[y // _STEP - 1], powers[y // _STEP], y * side + _STEP
        counts, out = inside[start:], weights[start:]
        for x in range(count - 1):
            mean = (upper[x] + upper[x + 1] + lower[x] + lower[x + 1]) * np.float32(0.25)
            out[2 * x], out[2 * x + 1] = mean * counts[2 * x], mean * counts[2 * x + 1]
    return float(alike / (detailed + _DOUBT))


@kernel(stage=True)
def measure_agreement(
    one: Array, other: Array, inside: Array, side: int, is_turned: bool, measures: Array
) -> None:
    """Fill `measures` with the score, the change, the change beside captions and what is intact."""
    means = _gradient_products(one, other, inside, side)
    count, pixels, all_detail = means.shape[2], np.float32(0), 0.0
    for i in range(len(inside)):
        pixels += inside[i]
    windows = pixels / _STEP**2 + 1
    details = np.empty((2, count, count), np.float32)
    errors = np.empty_like(details)
    for axis, y, x in np.ndindex(2, count, count):
        details[axis, y, x] = means[axis, _ONE, y, x] + means[axis, _OTHER, y, x]
        errors[axis, y, x] = details[axis, y, x] - 2 * means[axis, _BOTH, y, x]
        all_detail += float(details[axis, y, x])

    marks = np.empty((3, count, count), np.bool_)
    is_changed, is_touched, is_kept = marks[0], marks[1], marks[2]
    for y, x in np.ndindex(count, count):
        error, detail = errors[0, y, x] + errors[1, y, x], details[0, y, x] + details[1, y, x]
        allowed = _CHANGED_OWN * detail + _CHANGED_MEAN * all_detail / windows
        is_changed[y, x] = error > allowed + _NOISE
        is_touched[y, x], is_kept[y, x] = error > _TOUCHED * allowed + _NOISE, True
    # Each of the two pictures may have a caption. That of a turned picture runs downwards.
    for turn in range(3 if is_turned else 2):
        _leave_out_caption(is_touched, is_kept, turn == 2)

    changed = changed_and_kept = intact = 0
    for y, x in np.ndindex(count, count):
        changed += is_changed[y, x]
        changed_and_kept += is_changed[y, x] & is_kept[y, x]
        agrees_along_x = errors[0, y, x] < _INTACT_ERROR * details[0, y, x] - _NOISE / 4
        agrees_along_y = errors[1, y, x] < _INTACT_ERROR * details[1, y, x] - _NOISE / 4
        intact += agrees_along_x & agrees_along_y
    measures[0] = _score(details, errors, is_kept)
    measures[1], measures[2] = changed / windows, changed_and_kept / windows
    measures[3] = intact / windows


@kernel(stage=True)
def _score(details: Array, errors: Array, is_kept: Array) -> float:
    """Return the score of all the windows, or that of the kept ones if it is worth its cost."""
    of_all = of_kept = np.inf
    for axis in range(2):
        agreeing = total = kept_agreeing = kept_total = 0.0
        for y, x in np.ndindex(len(is_kept), len(is_kept)):
            weight = details[axis, y, x] / (details[axis, y, x] + _NOISE)
            agreement = weight - errors[axis, y, x] / (details[axis, y, x] + _NOISE)
            agreeing, total = agreeing + agreement, total + weight
            if is_kept[y, x]:
                kept_agreeing, kept_total = kept_agreeing + agreement, kept_total + weight
        of_all = min(of_all, agreeing / (total + _DOUBT))
        of_kept = min(of_kept, kept_agreeing / (kept_total + _DOUBT))
    return max(of_all, of_kept - _CAPTION_COST)


@kernel(stage=True)
def _leave_out_caption(is_touched: Array, is_kept: Array, runs_downwards: bool) -> None:
    """Take the most touched band of rows, or of columns, from `is_kept` if it is like a caption."""
    touched, kept = (is_touched.T, is_kept.T) if runs_downwards else (is_touched, is_kept)
    count = len(touched)
    height, widths = round(_CAPTION_HEIGHT * count), np.zeros(count + 2, np.int64)
    for y, x in np.ndindex(count, count):  # `widths` has one more row, of 0, at each end.
        widths[y + 1] += touched[y, x] & kept[y, x]
    top = most = 0
    for start in range(count - height + 1):
        within = 0
        for y in range(start, start + height):
            within += widths[y + 1]
        if within > most:
            top, most = start, within
    run = longest = 0
    for x in range(count):
        is_covered = False
        for y in range(top, top + height):
            is_covered |= touched[y, x] & kept[y, x]
        run = run + 1 if is_covered else 0
        longest = max(longest, run)
    # A band that is only a part of a taller change has a much touched row just outside it.
    above = min(widths[top], widths[top + 1])
    below = min(widths[top + height], widths[top + height + 1])
    is_low = max(above, below) < _CAPTION_WIDTH / 2 * count
    if is_low and longest >= round(_CAPTION_WIDTH * count):
        for y, x in np.ndindex(height, count):
            kept[top + y, x] = False
