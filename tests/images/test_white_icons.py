"""A picture that a white page would blank is described on black."""

import numpy as np
import pytest
from PIL import Image

from featfw.images.decode import load_pixels
from helpers import noise
from image_files import encoded

SHAPE = np.tri(16, dtype=np.uint8)


def icon(level):
    """A triangle of one grey, with noise in the hidden pixels."""
    return np.dstack([np.where(SHAPE[..., None], np.uint8(level), noise(16, 16)), 255 * SHAPE])


@pytest.mark.parametrize("level", [255, 248])
@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        lambda pixels: Image.fromarray(pixels).convert("LA"),
        lambda pixels: encoded(pixels, "PNG"),
        lambda pixels: encoded(pixels, "TIFF"),
        lambda pixels: encoded(pixels, "WEBP", lossless=True),
    ],
)
def test_a_white_icon_keeps_its_shape(form, level):
    assert np.array_equal(load_pixels(form(icon(level)))[..., 0], level * SHAPE)


def test_what_shows_on_white_or_is_all_hidden_stays_on_white():
    assert np.array_equal(load_pixels(icon(200))[..., 0], np.where(SHAPE, 200, 255))
    assert (load_pixels(np.zeros((4, 4, 4), np.uint8)) == 255).all()
