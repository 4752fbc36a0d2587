"""Samples of more than 8 bits: which value stands for white, and scaling that to 255."""

import math
from typing import Any

import numpy as np

from featfw.support.arrays import Array
from featfw.support.errors import AmbiguousSamplesError

FULL_16_BITS = 2**16 - 1
# Up to this value, which is the top of 12 bits, a 16-bit picture looks black.
NEARLY_BLACK = 2**12 - 1
# Levels are judged on about so many samples, without this share at each end, such as hot pixels.
_JUDGED_SAMPLES, _OUTLIERS = 2**16, 0.002
# A picture that spreads over fewer of its own levels is nearly flat, and loses nothing.
_FLAT_LEVELS = 256


def white_level(samples: Array, declared: int = 0) -> int:
    """Return the value that stands for white, or raise an error if there is no telling.

    Args:
        samples: Integers or floats of any width.
        declared: The top of the range according to the file, or 0. Some programs write a default
            there, so it counts only if the samples keep to it.
    """
    low, high = samples.min(), samples.max()
    bits = 8 * samples.itemsize
    if samples.dtype.kind == "f":
        if not 0 <= low <= high <= 1:
            raise ambiguous(f"its {bits}-bit floating-point values lie outside 0 to 1", samples)
        return 1
    if low < 0:
        raise ambiguous(f"its signed {bits}-bit integers go below 0", samples)
    high, full = int(high), int(np.iinfo(samples.dtype).max)
    if declared and high <= declared <= full:
        return declared
    # Wider integers are mostly the default type of an array that held an 8- or 16-bit picture.
    if bits > 16 and high <= FULL_16_BITS:
        full = 255 if high <= 255 else FULL_16_BITS
    # An 8-bit picture that was widened to 16 bits holds multiples of 257, and is truly dark.
    if full <= 255 or not ((some := some_finite(samples)) % 257).any():
        return full
    least, most = _usual_ends(some)
    if most <= full // 16:
        raise ambiguous(
            f"its {bits}-bit samples use only {most.bit_length()} bits and it does not declare "
            "that depth, so it would be nearly black",
            samples,
            2 ** most.bit_length() - 1,
        )
    if _FLAT_LEVELS < most - least <= full // 16:
        raise ambiguous(f"its {bits}-bit samples would be squeezed into a few levels", samples)
    return full


def ambiguous(cause: str, samples: Array, white: int = 0) -> AmbiguousSamplesError:
    """Return the error for samples that leave the picture open, with the values that were seen.

    It suggests a range from 0 to `white`, or else the one that nearly all the values lie in.
    """
    values = samples[np.isfinite(samples)] if samples.dtype.kind == "f" else samples
    low, high = (values.min(), values.max()) if values.size else (0, 1)
    some = some_finite(samples)
    least, most = _usual_ends(some) if some.size and np.ptp(_usual_ends(some)) else (low, high + 1)
    least, most = (0, white) if white else (least, most)
    return AmbiguousSamplesError(
        f"{cause}; its values run from {low:g} to {high:g}. Choose the picture with --bands N or "
        f"--bands R/G/B, and with --range LOW/HIGH, such as --range {least:g}/{most:g}"
    )


def _usual_ends(values: Array) -> list[Any]:
    return list(np.quantile(values, [_OUTLIERS, 1 - _OUTLIERS], method="nearest").tolist())


def some_finite(samples: Array) -> Array:
    """Return the finite values on an even grid of a picture's pixels."""
    step = max(1, math.isqrt(samples.size // _JUDGED_SAMPLES))
    some = np.atleast_2d(samples)[::step, ::step].ravel()
    return np.asarray(some[np.isfinite(some)])


def declared_white(largest: object) -> int:
    """Return the top of the range that a TIFF's MaxSampleValue declares, or 0 if it does not.

    Some programs note the picture's brightest value there, which must not brighten a sound one.
    """
    if not largest:
        return 0
    value = int(np.nan_to_num(np.max(np.asarray(largest, float)), posinf=0))
    top = 2 ** value.bit_length() - 1
    return int(top) if value == top or 0 < value <= NEARLY_BLACK else 0


def to_eight_bits(samples: Array, white: int) -> Array:
    """Scale samples so that `white` becomes 255."""
    if white == 255 and samples.dtype == np.uint8:
        return samples
    if white == FULL_16_BITS and samples.ndim == 3:  # Pillow reads 16-bit colour in this way.
        return (samples >> 8).astype(np.uint8)
    return np.asarray(samples * np.float32(255 / white) + np.float32(0.5)).astype(np.uint8)


def alpha_to_eight_bits(alpha: Array, white: int) -> Array:
    """Scale opacities, which may fill their type's range even if the colours stop at `white`."""
    top = white if alpha.dtype.kind == "f" or alpha.max() <= white else np.iinfo(alpha.dtype).max
    return to_eight_bits(alpha.clip(0, top)[..., None], top)
