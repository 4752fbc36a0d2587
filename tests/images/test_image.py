"""The `Image` that descriptors receive, its views and its degradation."""

import cv2
import numpy as np
import pytest

import featfw
from featfw.features.damage import damaged
from helpers import as_color
from image_files import PICTURE


def test_an_image_converts_grey_and_transparent_arrays():
    grey = PICTURE[..., 0]
    assert np.array_equal(featfw.Image(grey).planes, [grey] * 3)
    assert np.array_equal(featfw.Image(grey[..., None]).planes, [grey] * 3)
    layered = np.dstack([PICTURE, np.full_like(grey, 255)])
    layered[0, :, 3] = 0
    planes = featfw.Image(layered).planes
    assert (planes[:, 0] == 255).all()
    assert np.array_equal(planes[:, 1:], PICTURE[1:].transpose(2, 0, 1))


@pytest.mark.parametrize("size", [(0, 5), (5, -1), (2.5, 5), (8.0, 8), ("8", 8)])
@pytest.mark.parametrize("method", ["resized", "resized_grey"])
def test_a_size_is_two_positive_integers(method, size):
    resize = getattr(featfw.Image(PICTURE), method)
    resize(np.int64(8), 8)
    with pytest.raises(ValueError, match="two integers from 1 up"):
        resize(*size)


@pytest.mark.parametrize("size", [(96, 72), (64, 48), (50, 31), (192, 100), (300, 200)])
def test_resizing_agrees_with_opencv(size):
    method = cv2.INTER_LINEAR if size[0] > 192 else cv2.INTER_AREA
    expected = cv2.resize(PICTURE, size, interpolation=method)
    assert np.abs(featfw.Image(PICTURE).resized(*size).pixels.astype(int) - expected).max() <= 1


def test_a_view_is_computed_once_and_cannot_be_changed():
    image = featfw.Image(PICTURE)
    assert image.resized(20, 10).grey is image.resized(20, 10).grey
    with pytest.raises(ValueError, match="read-only"):
        image.planes[0] = 0


def test_noise_hits_the_stated_share_of_pixels_and_blur_smooths_it():
    flat = as_color(np.full((300, 300), 100))

    def degraded(*levels):
        damage = featfw.Degradation(*levels).damage
        return damaged(featfw.Image(flat), damage, np.random.default_rng(0)).pixels

    noisy = degraded(0.1)
    assert [np.mean(noisy == 0), np.mean(noisy == 255)] == pytest.approx([0.05, 0.05], abs=0.005)
    assert degraded(0.1, 1).std() < noisy.std() / 3
