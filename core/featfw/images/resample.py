"""Resizing a plane: area averaging along an axis that shrinks, bilinear along one that grows."""

import math
from functools import lru_cache

import numpy as np

from featfw.support.arrays import Array
from featfw.support.kernels import kernel


def resample(planes: Array, width: int, height: int) -> Array:
    """Resize uint8 planes, C×H×W, rounding half up."""
    if planes.shape[1:] == (height, width):
        return planes
    resized = np.empty((len(planes), height, width), np.uint8)
    if planes.shape[1:] == (2 * height, 2 * width):
        _halve(planes, resized)
    else:
        down, across = _taps(planes.shape[1], height), _taps(planes.shape[2], width)
        line, sums = np.empty(planes.shape[2], np.float32), np.empty(width, np.float32)
        _resample(planes, *down, *across, line, sums, resized)
    resized.flags.writeable = False
    return resized


@lru_cache(maxsize=512)
def _taps(old: int, new: int) -> tuple[Array, Array]:
    """Return the source positions and the weights of each output position, both taps × new."""
    scale = old / new
    if scale >= 1:
        start = np.arange(new) * scale
        positions = np.floor(start) + np.arange(math.ceil(scale) + bool(old % new))[:, None]
        weights = np.minimum(positions + 1, start + scale) - np.maximum(positions, start)
    else:
        centre = (np.arange(new) + 0.5) * scale - 0.5
        positions = np.floor(centre) + np.arange(2)[:, None]
        weights = 1 - np.abs(positions - centre)
    weights = np.maximum(weights, 0)
    weights /= weights.sum(axis=0)
    return positions.clip(0, old - 1).astype(np.uint32), weights.astype(np.float32)


@kernel(brief=True)
def _halve(planes: Array, resized: Array) -> None:
    for channel in range(resized.shape[0]):
        for y in range(resized.shape[1]):
            top, bottom, out = (
                planes[channel, 2 * y],
                planes[channel, 2 * y + 1],
                resized[channel, y],
            )
            for x in range(len(out)):
                out[x] = (top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1] + 2) >> 2


@kernel()
def _resample(
    planes: Array,
    rows: Array,
    row_weights: Array,
    columns: Array,
    column_weights: Array,
    line: Array,
    sums: Array,
    resized: Array,
) -> None:
    """Make each row by mixing the source's rows into `line`, and then its columns into `sums`."""
    for channel in range(resized.shape[0]):
        for y in range(resized.shape[1]):
            for x in range(len(line)):
                line[x] = 0
            for tap in range(len(rows)):
                source, weight = planes[channel, rows[tap, y]], row_weights[tap, y]
                for x in range(len(line)):
                    line[x] += weight * np.float32(source[x])
            # A little over a half, so that an exact tie goes up however the sum was rounded.
            for x in range(len(sums)):
                sums[x] = 0.5002
            for tap in range(len(columns)):
                positions, weights = columns[tap], column_weights[tap]
                for x in range(len(sums)):
                    sums[x] += weights[x] * line[positions[x]]
            out = resized[channel, y]
            for x in range(len(sums)):
                out[x] = np.int32(sums[x])


def nearest(values: Array, size: tuple[int, int]) -> Array:
    """Return an array at another width and height, with each value the nearest of its own."""
    if values.shape[1::-1] == size:
        return values
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip(size[::-1], values.shape, strict=False)
    )
    return np.asarray(values[rows[:, None], columns])
