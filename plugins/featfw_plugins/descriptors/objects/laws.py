"""Changes to a silhouette that a shape descriptor may ignore."""

import numpy as np
from PIL import Image as Pillow

from featfw import Array, Invariant, invariants

_SIDE, _RADIUS, _MOST_SHIFT = 160, 45, 20


def _as_silhouette(pixels: Array) -> Array:
    """Return a white shape on black, whose bumps follow the picture's coarse grey levels."""
    bumps = np.asarray(Pillow.fromarray(pixels[..., 0]).resize((2, 2))).ravel() / 255
    y, x = np.indices((_SIDE, _SIDE)) - _SIDE / 2
    angle = np.arctan2(y, x)
    outline = 1 + 0.3 * np.cos(2 * angle) + 0.2 * np.sin(3 * angle + 1)
    outline += sum(0.04 * bump * np.cos(n * angle) for n, bump in enumerate(bumps, 4))
    return np.repeat(np.uint8(255) * (np.hypot(x, y) < _RADIUS * outline)[..., None], 3, axis=2)


def _shifted(pixels: Array, random: np.random.Generator) -> Array:
    return np.pad(pixels, [*random.integers(_MOST_SHIFT, size=(2, 2)), (0, 0)])


def _turned(pixels: Array, random: np.random.Generator) -> Array:
    return np.asarray(Pillow.fromarray(pixels).rotate(random.uniform(0, 360)))


SHIFTS, FLIPS, HALF_TURN, QUARTER_TURNS, TURNS, SCALING, INVERSION = (
    invariant.where("the picture is a smooth, lopsided silhouette", prepare=_as_silhouette)
    for invariant in (
        Invariant("shifts", _shifted),
        invariants.FLIPS,
        invariants.HALF_TURN,
        invariants.QUARTER_TURNS,
        Invariant("turns by any angle", _turned),
        invariants.PIXEL_REPLICATION,
        invariants.INVERSION,
    )
)
