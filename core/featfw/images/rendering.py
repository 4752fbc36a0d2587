"""Making the 8-bit picture from samples of any type, with any number of bands."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from featfw.images import depth
from featfw.support.arrays import Array, pieces
from featfw.support.errors import UnreadableImageError, UsageError

type Bands = int | str | Sequence[int] | None
type Range = str | Sequence[float] | None

_STRIP_VALUES = 2**16
# A stretched picture leaves out this share of the values at each end.
_OUTLIERS = 0.001


@dataclass(frozen=True)
class Rendering:
    """Which bands make the picture, counted from 1, and which numbers become 0 and 255."""

    bands: tuple[int, ...] = ()
    range: tuple[float, ...] = ()

    @classmethod
    def of(cls, bands: Bands = None, range: Range = None) -> Rendering:
        """Return the rendering that `--bands` and `--range` ask for, as texts or as numbers."""
        if bands is None and range is None:
            return cls()
        chosen, ends = _numbers(bands), _numbers(range)
        are_bands = all(number >= 1 and number.is_integer() for number in chosen)
        if len(chosen) not in (0, 1, 3) or not are_bands:
            raise UsageError(f"--bands is one band or R/G/B, counted from 1; not {bands!r}.")
        if ends and not (len(ends) == 2 and -math.inf < ends[0] < ends[1] < math.inf):
            raise UsageError(f"--range is LOW/HIGH, such as 0/4095; not {range!r}.")
        return cls(tuple(map(int, chosen)), ends)

    def __bool__(self) -> bool:
        return bool(self.bands or self.range)

    def over(self, other: Rendering) -> Rendering:
        """Return this rendering, with whatever it leaves open taken from another."""
        return Rendering(self.bands or other.bands, self.range or other.range)

    @property
    def options(self) -> dict[str, str | None]:
        """Its options as they are typed."""
        fields = {"bands": self.bands, "range": self.range}
        return {name: "/".join(f"{n:.15g}" for n in each) or None for name, each in fields.items()}

    def apply(self, samples: Array, *, has_depth: bool) -> Array:
        """Return H×W×1 or H×W×3 uint8, or raise `AmbiguousSamplesError`.

        Samples from a file have a depth, by which they may be scaled. Those of an array have none.
        """
        count = samples.shape[2]
        if max(self.bands, default=0) > count:
            raise UnreadableImageError(f"it has no band {max(self.bands)}; its last is {count}")
        if not self.bands and count not in (1, 3):
            raise depth.ambiguous(f"it has {count} bands", samples)
        chosen = samples[..., np.subtract(self.bands, 1)] if self.bands else samples
        if self.range:
            return _scaled(chosen, *self.range)
        if chosen.dtype != np.uint8 and not has_depth:
            raise depth.ambiguous(f"an array of {chosen.dtype} is no uint8 picture", chosen)
        return depth.to_eight_bits(chosen, depth.white_level(chosen))


def stretched(samples: Array) -> Array:
    """Return a picture to look at, where none can be made for certain. It is never described."""
    shown = samples[..., : 1 if samples.shape[2] < 3 else 3]
    some = depth.some_finite(shown)
    low, high = np.quantile(some, [_OUTLIERS, 1 - _OUTLIERS]) if some.size else (0, 1)
    return _scaled(shown, float(low), float(high if high > low else low + 1))


def _scaled(samples: Array, low: float, high: float) -> Array:
    def levels(values: Array) -> Array:
        exact = (values.astype(np.float64) - low) * (255 / (high - low))
        return np.asarray(np.rint(np.nan_to_num(exact).clip(0, 255)), np.uint8)

    scale: Callable[[Array], Array] = levels
    if samples.dtype in (np.uint8, np.uint16) and samples.size > _STRIP_VALUES:
        scale = levels(np.arange(np.iinfo(samples.dtype).max + 1)).take  # A table is quicker.
    pixels = np.empty(samples.shape, np.uint8)
    for rows in pieces(len(samples), max(1, _STRIP_VALUES // samples[0].size)):
        pixels[rows] = scale(samples[rows])
    return pixels


def _numbers(given: Bands | Range) -> tuple[float, ...]:
    """Return the numbers of `3`, `"3/2/1"` or `(3, 2, 1)`. What is no number becomes NaN."""
    if given is None:
        return ()
    try:
        return tuple(map(float, given.split("/") if isinstance(given, str) else np.ravel(given)))
    except TypeError, ValueError:
        return (math.nan,)
