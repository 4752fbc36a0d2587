import numpy as np
import pytest
from scipy.ndimage import correlate1d

import featfw
from featfw_plugins.descriptors.local.sift import dense_sift
from helpers import as_color, noise


@pytest.mark.parametrize("stride", [4, 8])
def test_dense_sift_equals_a_plain_reading_of_its_steps(stride):
    grey = noise(64, 64)[..., 0]
    padded = np.pad(grey.astype(float), 1, "edge")
    dx, dy = padded[1:-1, 2:] - padded[1:-1, :-2], padded[2:, 1:-1] - padded[:-2, 1:-1]
    apart = (np.arctan2(dy, dx)[..., None] * 4 / np.pi - np.arange(8) + 4) % 8 - 4
    maps = np.hypot(dx, dy)[..., None] * np.maximum(1 - abs(apart), 0)
    for axis in range(2):
        maps = correlate1d(maps, [1, 3, 5, 7, 7, 5, 3, 1], axis, mode="nearest")
    corners = range(0, 49, stride)
    patches = np.array(
        [maps[y + 2 : y + 16 : 4, x + 2 : x + 16 : 4].ravel() for y in corners for x in corners]
    )
    patches = np.minimum(patches / np.linalg.norm(patches, axis=1, keepdims=True), 0.2)
    expected = np.sqrt(patches / patches.sum(axis=1, keepdims=True))
    assert np.allclose(dense_sift(featfw.Image(as_color(grey)), 64, stride), expected, atol=2e-3)


def test_a_flat_patch_is_zero():
    assert not dense_sift(featfw.Image(as_color(np.full((64, 64), 77))), 64, 4).any()
