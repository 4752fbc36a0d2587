"""The bounded sample of local features that a codebook or a mixture learns from."""

from collections.abc import Callable, Iterable

import numpy as np

from featfw import Array, Image

_MOST_PER_IMAGE = 1000
_NOISE = 1e-3


def sample_rows(
    images: Iterable[Image], features: Callable[[Image], Array], count: int, seed: int
) -> Array:
    """Return up to `count` rows at random, from all images alike.

    A trace of noise keeps them distinct and varied in every direction, even for flat images.
    """
    random = np.random.default_rng(seed)
    sample = []
    for image in images:
        rows = features(image)
        sample.append(rows[random.permutation(len(rows))[:_MOST_PER_IMAGE]])
        # The number of images is not known beforehand, so each one's share shrinks as more arrive.
        share = -(-count // len(sample))
        sample = [rows if len(rows) <= 2 * share else rows[:share].copy() for rows in sample]
    points = np.concatenate([rows[:share] for rows in sample])[:count]
    points += _NOISE * np.random.default_rng(seed).standard_normal(points.shape, np.float32)
    return points
