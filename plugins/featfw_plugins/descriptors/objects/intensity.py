"""Statistics of a region's samples, in the file's own numbers.

The quartiles need only six of the values in order. So the values are dealt into buckets by size,
and only the buckets that hold those six are sorted.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from featfw import (
    Array,
    Descriptor,
    Image,
    Regions,
    UnreadableImageError,
    invariants,
    kernel,
    param,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NAMES = (
    *("mean", "std", "min", "max", "median", "sum"),
    *("lower_quartile", "upper_quartile", "skew", "kurtosis"),
)

_COUNT = len(NAMES)
_MOST_BUCKETS, _MOST_INSERTED = 4096, 40
_ROUNDING = 1e-4


class Intensity(Descriptor):
    """Give ten statistics of the samples, as NumPy and SciPy do. Samples such as NaN are left out.

    The deviation, skew and excess kurtosis are the population's. A flat region has no skew or
    kurtosis, and gets 0.
    """

    bands: tuple[int, ...] | None = param(
        None,
        "Measure each of these bands. By default, the mean of those that --bands chose, or of all.",
        minimum=1,
    )

    least_side = math.inf
    invariants = (invariants.PIXEL_ORDER.within(_ROUNDING),)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.bands = self.bands and tuple(dict.fromkeys(self.bands))

    def names(self) -> list[str]:
        if not self.bands or len(self.bands) == 1:
            return list(NAMES)
        return [f"band{band}_{name}" for band in self.bands for name in NAMES]

    def describe(self, image: Image) -> Array:
        return self.describe_regions(image, image.view(_all_that_counts)).ravel()

    def describe_regions(self, image: Image, regions: Regions) -> Array:
        samples, groups = image.view(_native_samples), self._groups(image)
        values = np.zeros((len(groups), len(regions), _COUNT))
        largest = np.add.reduceat(regions.runs[:, 2], regions.starts[:-1]).max()
        for bands, out in zip(groups, values, strict=True):
            _measure(samples, bands, regions.runs, regions.starts, np.empty((2, largest)), out)
        return np.concatenate(values, axis=1)

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        axes, inside = figure.subplots(), image.samples[... if image.mask is None else image.mask]
        for bands, own in zip(self._groups(image), values.reshape(-1, _COUNT), strict=True):
            levels = inside[..., bands].mean(axis=-1, dtype=float)
            axes.hist(levels[np.isfinite(levels)], 40, alpha=0.6)
            axes.axvline(own[NAMES.index("median")], color="#1c232b", linewidth=0.7)
        axes.set_title("The samples, and their median")
        axes.spines[["top", "right"]].set_visible(False)

    def _groups(self, image: Image) -> Array:
        """Return a row for each set of statistics, with the bands whose mean it is of."""
        count = image.samples.shape[2]
        if max(named := self.bands or image.bands or range(1, count + 1)) > count:
            raise UnreadableImageError(f"it has no band {max(named)}; its last is {count}")
        return np.subtract(named, 1).reshape((-1, 1) if self.bands else (1, -1))


def _all_that_counts(image: Image) -> Regions:
    everything = np.ones((image.height, image.width), bool)
    return Regions.of_labels(everything if image.mask is None else image.mask)


def _native_samples(image: Image) -> Array:
    """Numba takes neither half precision nor the other order of bytes."""
    dtype = image.samples.dtype.newbyteorder("=")
    return image.samples.astype(np.float32 if dtype == np.float16 else dtype, copy=False)


@kernel()
def _measure(
    samples: Array, bands: Array, runs: Array, starts: Array, scratch: Array, out: Array
) -> None:
    values, buckets = scratch[0], np.empty(_MOST_BUCKETS + 1, np.int32)
    flat, (_, width, depth) = samples.reshape(-1), samples.shape
    for index in range(len(out)):
        count = 0
        for i in range(starts[index], starts[index + 1]):
            first, length = (runs[i, 0] * width + runs[i, 1]) * depth, runs[i, 2]
            for x in range(length):
                values[np.uintp(count + x)] = flat[np.uintp(first + x * depth + bands[0])]
            for other in range(1, len(bands)):
                for x in range(length):
                    values[np.uintp(count + x)] += flat[np.uintp(first + x * depth + bands[other])]
            count += length
        count = _finite_means(values[:count], len(bands))
        if count:
            _statistics(values[:count], scratch[1], buckets, out[index])


@kernel(stage=True)
def _finite_means(sums: Array, bands: int) -> int:
    """Make each sum a mean. Move those that are finite to the front, and return their number."""
    count = 0
    for i in range(len(sums)):
        count += math.isfinite(sums[i])
    if count < len(sums) or bands > 1:
        count = 0
        for i in range(len(sums)):
            sums[count] = sums[i] / bands
            count += math.isfinite(sums[count])
    return count


@kernel(fastmath=True)
def _statistics(values: Array, ordered: Array, buckets: Array, out: Array) -> None:
    count, total, low, high = len(values), 0.0, values[0], values[0]
    for i in range(count):
        total += values[i]
        low, high = min(low, values[i]), max(high, values[i])
    if low == high:
        out[0] = out[2] = out[3] = out[4] = out[6] = out[7] = low
        out[5] = total
        return
    mean, shrink = total / count, 1 / (high - low)
    second = third = fourth = 0.0
    for i in range(count):
        offset = (values[i] - mean) * shrink
        second += offset**2
        third += offset**3
        fourth += offset**4
    variance = second / count
    out[0], out[1], out[2], out[3], out[5] = mean, np.sqrt(variance) / shrink, low, high, total
    out[8], out[9] = third / count / variance**1.5, fourth / count / variance**2 - 3
    ends = _deal(values, low, high, buckets[: min(count // 4 + 2, _MOST_BUCKETS + 1)], ordered)
    out[6], out[4], out[7] = _quartiles(ordered[:count], ends)


@kernel(stage=True)
def _deal(values: Array, low: float, high: float, buckets: Array, ordered: Array) -> Array:
    """Put the values in `ordered` by bucket, and return where each bucket ends."""
    scale = (len(buckets) - 1.5) / (high - low)
    buckets[:] = 0
    for i in range(len(values)):
        buckets[np.uint32((values[i] - low) * scale) + np.uint32(1)] += 1
    for i in range(1, len(buckets)):
        buckets[i] += buckets[i - 1]
    for i in range(len(values)):
        bucket = np.uint32((values[i] - low) * scale)
        ordered[np.uintp(buckets[bucket])] = values[i]
        buckets[bucket] += 1
    return buckets


@kernel(stage=True)
def _quartiles(ordered: Array, ends: Array) -> Array:
    quartiles, bucket, sorted_up_to = np.empty(3), 0, 0
    for quarter in range(3):
        rank, remainder = divmod((quarter + 1) * (len(ordered) - 1), 4)
        while sorted_up_to <= rank + 1:
            while ends[bucket] <= max(rank, sorted_up_to):
                bucket += 1
            _sort(ordered[ends[bucket - 1] if bucket else 0 : ends[bucket]])
            sorted_up_to = ends[bucket]
        quartiles[quarter] = ordered[rank] + remainder / 4 * (ordered[rank + 1] - ordered[rank])
    return quartiles


@kernel()
def _sort(values: Array) -> None:
    """Sort in place, by insertion. A large bucket that is out of order gets a quicker sort."""
    for i in range(1, len(values)):
        value, place = values[i], i
        if value < values[i - 1] and len(values) > _MOST_INSERTED:
            values.sort()
            return
        while place and value < values[place - 1]:
            values[place], place = values[place - 1], place - 1
        values[place] = value
