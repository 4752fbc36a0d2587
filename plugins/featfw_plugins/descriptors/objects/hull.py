"""A region's convex hull, as scikit-image defines it.

Each pixel stands for the middles of its four edges. The hull's pixels are those whose centres lie
in the hull of those points, or on it. All coordinates here are doubled, and so are whole numbers.

A hull has a left and a right side. The right one is found as the left one of the mirrored region.
"""

import numpy as np

from featfw import Array, kernel

_NONE = 2**40


@kernel()
def convex_area_and_diameter(runs: Array) -> tuple[int, float]:
    """Return the number of the hull's pixels, and the largest distance across their edges."""
    top, height = runs[0, 0], runs[-1, 0] - runs[0, 0] + 1
    # These are each row's first pixel, and its last one mirrored.
    ends = np.full((2, height), _NONE)
    for i in range(len(runs)):
        y = runs[i, 0] - top
        ends[0, y] = min(ends[0, y], runs[i, 1])
        ends[1, y] = -(runs[i, 1] + runs[i, 2] - 1)
    corners = np.empty((2, 2, 2 * height + 1), np.int64)
    counts = np.empty(2, np.int64)
    for side in range(2):
        _fill_side(corners[side], _find_side(ends[side], corners[side]), ends[side])
        counts[side] = _find_side(ends[side], corners[side])
    return height - ends.sum(), _diameter(corners, counts)


@kernel()
def _find_side(firsts: Array, corners: Array) -> int:
    """Put the y and the x of the left side's corners in `corners`, and return their number."""
    ys, xs, count = corners[0], corners[1], 0
    for y in range(-1, 2 * len(firsts)):
        if y % 2:
            x = 2 * min(firsts[max(y // 2, 0)], firsts[min(y // 2 + 1, len(firsts) - 1)])
        else:
            x = 2 * firsts[y // 2] - 1
        if x >= _NONE:
            continue
        # The last corner goes if it is not left of the line from the one before it to this point.
        while count > 1 and (xs[count - 1] - xs[count - 2]) * (y - ys[count - 2]) >= (
            x - xs[count - 2]
        ) * (ys[count - 1] - ys[count - 2]):
            count -= 1
        ys[count], xs[count] = y, x
        count += 1
    return count


@kernel()
def _fill_side(corners: Array, count: int, firsts: Array) -> None:
    """Set each row's first pixel to the first whose centre is not left of a side."""
    ys, xs = corners[0], corners[1]
    for i in range(count - 1):
        down, right = ys[i + 1] - ys[i], xs[i + 1] - xs[i]
        for row in range((ys[i] + 1) // 2, ys[i + 1] // 2 + 1):
            firsts[row] = np.ceil((xs[i] * down + right * (2 * row - ys[i])) / (2 * down))


@kernel()
def _diameter(corners: Array, counts: Array) -> float:
    """The two ends of a diameter are on opposite sides, since both sides reach top and bottom."""
    left, right, longest = corners[0], corners[1], 0
    for i in range(counts[0]):
        for j in range(counts[1]):
            longest = max(
                longest, (left[0, i] - right[0, j]) ** 2 + (left[1, i] + right[1, j]) ** 2
            )
    return float(np.sqrt(longest) / 2)
