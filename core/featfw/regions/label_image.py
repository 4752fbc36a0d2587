"""Reading a label image in its own numbers, and telling one whose edges were blended."""

import numpy as np

from featfw.images.decode import decode_unconverted, read_file
from featfw.images.formats import format_of
from featfw.images.regions import piece_numbers, runs_of
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError

SOFT_NOTE = "Masks that are saved as JPEG or have soft edges were read as black and white"

# In a sound label image few runs are a single pixel whose value lies between those on its sides.
_MOST_RAMPS = 0.15
_FEWEST_SOFT_VALUES = 4
# These are levels of 255: a step within a flat area, the distance from black or from the
# foreground's colour that still counts as those, and the darkest foreground.
_FLAT, _NEAR, _DARKEST = 4, 26, 64
# So much of a foreground's area may be flat and yet neither.
_MOST_STRAYS = 0.01


def read_label_image(path: str) -> tuple[Array, str]:
    """Return H×W whole numbers and any note, or raise `UnreadableImageError` with the reason."""
    content, _ = read_file(path)
    samples = _without_alpha(decode_unconverted(content))
    if samples.dtype.kind in "if" and not (np.isfinite(samples).all() and samples.min() >= 0):
        raise UnreadableImageError("it has values below 0, or some that are no numbers")
    if samples.dtype.kind == "f" and (samples % 1).any():
        if samples.max() > 1:
            raise UnreadableImageError("its values are not whole numbers")
        return _two_valued(samples * 255), SOFT_NOTE
    labels = _numbered(samples)
    if _has_false_regions(labels, is_lossy=format_of(content) == "JPEG"):
        return _two_valued(samples >> 8 if samples.dtype == np.uint16 else samples), SOFT_NOTE
    return labels, ""


def _without_alpha(samples: Array) -> Array:
    """What is transparent is background. If the rest has one colour, the opacity is the mask."""
    if samples.shape[2] not in (2, 4):
        return samples
    colours, alpha = samples[..., :-1], samples[..., -1:]
    if alpha.min() == alpha.max():
        return colours
    shown = colours[alpha[..., 0] != 0]
    is_cut_out = shown.any() and len(np.unique(alpha)) == 2
    return alpha if (shown == shown[0]).all() and not is_cut_out else colours * (alpha != 0)


def _numbered(samples: Array) -> Array:
    """Return a grey picture's values, and for a colour the number that is written `0xRRGGBB`."""
    if samples.shape[2] == 1 or (samples == samples[..., :1]).all():
        return samples[..., 0]
    if samples.shape[2] != 3 or samples.dtype.kind == "f" or samples.max() > 2**16:
        raise UnreadableImageError(f"it has {samples.shape[2]} bands, and a label image has one")
    base = 2**8 if samples.max() < 2**8 else 2**16
    return np.asarray(samples.astype(np.int64) @ [base**2, base, 1])


def _has_false_regions(labels: Array, is_lossy: bool) -> bool:
    """Return whether many of its values come from blending others."""
    runs, values = runs_of(labels)
    if is_lossy:
        return len(np.unique(values)) > 1
    y, x, _ = runs[(runs[:, 2] == 1) & (runs[:, 1] > 0) & (runs[:, 1] < labels.shape[1] - 1)].T
    left, own, right = labels[y, x - 1], labels[y, x], labels[y, x + 1]
    ramps = np.count_nonzero(((left < own) & (own < right)) | ((left > own) & (own > right)))
    if ramps <= _MOST_RAMPS * len(runs):
        return False
    # Tiny regions side by side make ramps too, but each of their values is in one place.
    return _FEWEST_SOFT_VALUES <= len(np.unique(values)) < piece_numbers(runs, values).max()


def _two_valued(samples: Array) -> Array:
    """Return 0 and 255, if all that is flat in the picture is black or has one other colour."""
    levels = samples.clip(0, 2**14).astype(np.int16)
    brightness = levels.max(axis=2)
    is_flat = np.ones(brightness.shape, bool)
    is_flat[1:] &= abs(np.diff(levels, axis=0)).max(axis=2) <= _FLAT
    is_flat[:, 1:] &= abs(np.diff(levels, axis=1)).max(axis=2) <= _FLAT
    is_bright = 2 * brightness > brightness.max()
    inner = is_bright & is_flat
    colour = (
        np.median(levels[inner if inner.any() else is_bright], axis=0) if is_bright.any() else 0
    )
    flat = levels[is_flat & (brightness > _NEAR)]
    strays = np.count_nonzero(abs(flat - colour).max(axis=1) > _NEAR)
    if not _DARKEST <= np.max(colour) <= 255 or strays > _MOST_STRAYS * is_bright.sum():
        raise UnreadableImageError(
            "JPEG or soft edges have blended its values, so its regions cannot be told apart. "
            "Save the original as PNG or TIFF, and resize it only by nearest neighbour"
        )
    return np.asarray((2 * brightness > np.max(colour)) * np.uint8(255))
