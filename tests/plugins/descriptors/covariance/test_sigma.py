from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given

import featfw
from featfw.testing import strategies
from featfw_plugins.segmenters.grabcut import foreground
from helpers import as_color, channel_stack, drawings, named_values, noise

FOREGROUND = "sigma:region=foreground"


def red_square():
    pixels = noise(256, 256) // 8 + np.uint8([0, 60, 120])
    pixels[64:128, 128:224] = noise(64, 96) // 8 + np.uint8([220, 0, 0])
    return pixels


@given(strategies.contents())
def test_the_offsets_add_up_to_four_times_the_covariance(pixels):
    points = featfw.describe(pixels, "sigma").reshape(39, 19).astype(float)
    samples = channel_stack(pixels).reshape(20, -1)[:19]
    offsets = points[1:] - points[0]
    assert np.allclose(points[0], samples.mean(axis=1, dtype=float), atol=1e-6)
    assert np.allclose(offsets.T @ offsets, 4 * (np.cov(samples) + 1e-6 * np.eye(19)), atol=1e-6)


def test_the_foreground_is_the_object():
    values = named_values(red_square(), FOREGROUND)
    assert (values["mean_x"], values["mean_y"]) == pytest.approx((176 / 256, 96 / 256), abs=0.01)


@pytest.mark.parametrize(
    "pixels", [np.zeros((1, 1, 3), np.uint8), as_color(np.full((99, 80), 128))]
)
def test_an_empty_foreground_gives_the_whole_image_and_says_so(pixels):
    assert np.array_equal(featfw.describe(pixels, FOREGROUND), featfw.describe(pixels, "sigma"))
    image = featfw.Image(pixels)
    featfw.Pipeline.choose(descriptors=FOREGROUND).descriptors[0].describe(image)
    assert "whole image" in image.remarks[0]


def test_segmentation_is_the_same_in_any_order_on_any_thread():
    def segment(pixels):
        return foreground(featfw.Image(pixels), 128, 128)

    pictures = drawings(4)
    alone = list(map(segment, pictures))
    with ThreadPoolExecutor(3) as pool:
        backwards = list(pool.map(segment, pictures[::-1]))
    assert any(mask is not None for mask in alone)
    assert all(map(np.array_equal, alone, backwards[::-1], strict=True))
