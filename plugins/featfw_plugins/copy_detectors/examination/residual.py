"""Whether two pictures differ by more than resizing and compression explain.

1. Cut both, which have been brought to one size, into blocks of 8×8 pixels.
2. Take the 4×4 coarsest DCT coefficients of each block, in brightness, and in colour at half size.
   Compression rounds each to a step, so its error is at most half a step, even at a sharp edge.
3. Take from their difference what a somewhat softer or sharper resampling filter would do, and
   what clipping at black and white does to the ripples of compression.
4. The *noise* is the largest error of the busy blocks, once the few worst are set aside. A block
   has *changed* if its error is far above that, or above what heavy compression leaves.

So the test is as strict as the two files allow: the cleaner they are, the less may differ.
"""

from typing import NamedTuple

import cv2
import numpy as np

from featfw import Array, pieces
from featfw_plugins.copy_detectors.examination.pixels import grey, halved


class _Channel(NamedTuple):
    """What is usual in brightness, or in colour.

    Attributes:
        steps: JPEG's usual steps for the coefficients, as multiples of the first.
        contrast: The contrast of a block at which its errors double, as resampling adds to them.
        most_softer: The share of the Laplacian that the softest resampling adds.
        least_limit: An error of this size is no change, unless the files are very clean.
    """

    steps: Array
    contrast: float | Array
    most_softer: float
    least_limit: float


_LUMA_STEPS = 16, 11, 10, 16, 12, 12, 14, 19, 14, 13, 16, 24, 14, 17, 22, 29
_CHROMA_STEPS = 17, 18, 24, 47, 18, 21, 26, 66, 24, 26, 56, 99, 47, 66, 99, 99
_BRIGHTNESS = _Channel(np.array(_LUMA_STEPS, np.float32) / 16, 500, 0.2, 8)
_COLOUR = _Channel(np.array(_CHROMA_STEPS, np.float32) / 17, 300, 0.4, 14)
# A lossless file gets this share of the least limits, and each so many levels of step add a whole.
_SHARE_IF_LOSSLESS, _STEP_FOR_WHOLE_LIMIT = 0.4, 6

# A changed block has this many times the noise, or else more error than any usual compression.
_TIMES_NOISE, _MOST_LIMIT = 2.2, 36
# So many of the busy blocks, or this share if that is more, are set aside when noise is measured.
_SUSPECTS, _SUSPECT_SHARE = 8, 0.04
# Without busy blocks to measure it on, the noise in brightness is this share of the file's step.
_NOISE_OF_A_STEP = 0.8
# A busy block has this much contrast, as the norm of its coefficients besides the mean.
_BUSY = 16
# The sharpest resampling takes off this share of the Laplacian.
_MOST_SHARPER = 0.12
# Ripples are clipped within so many levels of black and white, in blocks of about this contrast
# or more. That moves those pixels by up to so many levels on average.
_CLIPPED, _RIPPLING, _MOST_CLIPPING = 2, 30, 8
# A colour that bleeds over an edge is clipped if it is within so many levels of its limit, which
# turns this share of its error into brightness.
_NEARLY_CLIPPED, _COLOUR_IN_BRIGHTNESS = 12, 0.3
# In such blocks the errors of colour double at this contrast already.
_CLIPPED_CONTRAST = 50
# The most that compression moves the mean of a whole picture, in levels.
_MEAN_SHIFT = 1.5
_STRIP_ROWS = 64

# The four coarsest waves of the orthonormal DCT of eight values.
_WAVES = np.cos(np.outer(np.arange(4), np.arange(8) + 0.5) * np.pi / 8, dtype=np.float32) / 2
_WAVES[0] /= np.sqrt(2)


def is_same(source: Array, copy: Array, step: float) -> bool:
    """Return whether compression with this step could have made `copy` of `source`.

    Both are RGB pictures of one size.
    """
    planes, others = _planes(source), _planes(copy)
    share = min(1, _SHARE_IF_LOSSLESS + step / _STEP_FOR_WHOLE_LIMIT)
    brightness, colour = (
        channel._replace(least_limit=share * channel.least_limit)
        for channel in (_BRIGHTNESS, _COLOUR)
    )
    if all(map(_is_close, planes, others, (brightness, colour, colour), strict=True)):
        return True
    # Most formats keep colour at half size. Where it then bleeds over an edge, it may be clipped.
    if cv2.norm(subsampled := _subsampled(source), copy) < cv2.norm(source, copy):
        source, planes = subsampled, _planes(subsampled)
    is_clipped = ~cv2.inRange(copy, (_NEARLY_CLIPPED + 1,) * 3, (254 - _NEARLY_CLIPPED,) * 3)
    luma = _without_clipped_colour(source, copy, is_clipped)
    has_clipping = _coefficients(halved(is_clipped))[0] > 0
    colour = colour._replace(contrast=np.where(has_clipping, _CLIPPED_CONTRAST, colour.contrast))
    noise = _noise_if_same(planes[0], luma, brightness, _NOISE_OF_A_STEP * step)
    return noise is not None and all(
        _noise_if_same(plane, other, colour, max(step, noise)) is not None
        for plane, other in zip(planes[1:], others[1:], strict=True)
    )


def rounding_error(plane: Array, other: Array) -> float:
    """Return the root mean square difference of the coefficients in a typical busy block."""
    contrast = _norms(_coefficients(plane, cv2.BORDER_REPLICATE)[1:])
    errors = _errors(plane, other)[:, contrast >= min(_BUSY, contrast.max())]
    return float(np.sqrt(np.median(np.square(errors).mean(axis=0))))


def _planes(picture: Array) -> tuple[Array, Array, Array]:
    """Return the brightness, and both colours at half size."""
    _, red, blue = cv2.split(cv2.cvtColor(halved(picture), cv2.COLOR_RGB2YCrCb))
    return grey(picture), red, blue


def _is_close(plane: Array, other: Array, channel: _Channel) -> bool:
    """Return whether all errors are too small to be a change, which spares explaining them."""
    errors = _errors(plane, other)
    largest = np.maximum(errors.max(axis=1), -errors.min(axis=1)) / channel.steps
    return bool(largest.max() <= channel.least_limit) and not _has_shifted(errors)


def _subsampled(picture: Array) -> Array:
    luma, *chroma = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb))
    height, width = luma.shape
    chroma = [cv2.resize(halved(plane), None, fx=2, fy=2)[:height, :width] for plane in chroma]
    return np.asarray(cv2.cvtColor(cv2.merge([luma, *chroma]), cv2.COLOR_YCrCb2RGB))


def _without_clipped_colour(source: Array, copy: Array, is_clipped: Array) -> Array:
    """Return the copy's brightness, moved towards the source's as far as clipping can explain."""
    planes, others = (cv2.split(cv2.cvtColor(p, cv2.COLOR_RGB2YCrCb)) for p in (source, copy))
    colour_error = cv2.add(*map(cv2.absdiff, planes[1:], others[1:], strict=True))
    excused = cv2.convertScaleAbs(colour_error, alpha=_COLOUR_IN_BRIGHTNESS) & is_clipped
    limits = cv2.subtract(others[0], excused), cv2.add(others[0], excused)
    return np.asarray(np.clip(planes[0], *limits))


def _noise_if_same(plane: Array, other: Array, channel: _Channel, least: float) -> float | None:
    """Return the noise between two planes, which is at least `least`, or None if they differ."""
    own = _coefficients(plane, cv2.BORDER_REPLICATE)
    errors = _errors(plane, other)
    curvature = _coefficients(cv2.Laplacian(plane, cv2.CV_16S, borderType=cv2.BORDER_REPLICATE))
    _explain(errors, curvature, -_MOST_SHARPER, channel.most_softer)
    contrast = np.minimum(_norms(own[1:]), _norms(own[1:] + errors[1:]))
    extremes = (plane <= _CLIPPED).view(np.int8) - (plane >= 255 - _CLIPPED).view(np.int8)
    if extremes.any():
        clipping = _coefficients(extremes) * (contrast / (contrast + _RIPPLING))
        _explain(errors, clipping, 0, _MOST_CLIPPING)

    sizes = (abs(errors) / channel.steps[:, None]).max(axis=0) / (1 + contrast / channel.contrast)
    is_busy = contrast > _BUSY
    ordinary = np.sort(sizes[is_busy])[: -max(_SUSPECTS, int(_SUSPECT_SHARE * is_busy.sum()))]
    noise = float(ordinary.max(initial=least))
    limit = np.clip(_TIMES_NOISE * noise, channel.least_limit, _MOST_LIMIT)
    return None if sizes.max() > limit or _has_shifted(errors) else noise


def _has_shifted(errors: Array) -> bool:
    return bool(abs(errors[0].mean()) / 8 > _MEAN_SHIFT)


def _errors(plane: Array, other: Array) -> Array:
    return _coefficients(cv2.subtract(other, plane, dtype=cv2.CV_16S))


def _coefficients(plane: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
    """Return 16 rows: each of the coarsest DCT coefficients, for every block."""
    whole = cv2.copyMakeBorder(plane, 0, -len(plane) % 8, 0, -plane.shape[1] % 8, border)
    strips = []
    for strip in pieces(len(whole), _STRIP_ROWS):
        down = _WAVES @ whole[strip].astype(np.float32).reshape(-1, 8, whole.shape[1])
        both = (_WAVES @ down.reshape(-1, 8).T).reshape(4, len(down), 4, -1)
        strips.append(both.transpose(2, 0, 1, 3).reshape(16, -1))
    return np.concatenate(strips, axis=1)


def _explain(errors: Array, cause: Array, least: float, most: float) -> None:
    """Take from the errors the multiple of a cause that fits them best, within limits."""
    errors -= np.clip(np.vdot(errors, cause) / (np.vdot(cause, cause) + 1), least, most) * cause


def _norms(columns: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", columns, columns)))
