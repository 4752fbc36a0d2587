"""The descriptors that pool pixels count only those of the mask."""

import numpy as np
import pytest

import featfw
from helpers import as_color, named_values, noise, oracle
from region_pictures import ellipse

RING = ellipse(radii=(30, 24)) & ~ellipse(radii=(20, 12))


@pytest.mark.parametrize("spec", ["color-histogram", "color-moments:space=lab", "scd", "dcd"])
def test_pooled_colours_are_those_of_the_pixels_inside(spec):
    expected = featfw.describe(noise()[RING][None], spec)
    assert featfw.describe(noise(), spec, mask=RING) == pytest.approx(expected, abs=1e-3)


def test_a_cell_of_a_grid_without_pixels_is_zero():
    mask = np.add(*np.indices((64, 64))) < 64
    shares = featfw.describe(noise(), "color-histogram:grid=2:bins=2", mask=mask).reshape(4, -1)
    assert shares.sum(axis=1) == pytest.approx([1, 1, 1, 0])


def test_colour_structure_does_not_count_the_fill():
    pixels = as_color(np.indices((64, 64)).sum(axis=0) % 2 * 255)
    assert np.count_nonzero(featfw.describe(pixels, "csd", mask=RING)) == 2
    large = pixels.repeat(12, axis=0).repeat(12, axis=1)
    mask = RING.repeat(12, axis=0).repeat(12, axis=1)
    assert np.count_nonzero(featfw.describe(large, "csd", mask=mask)) == 2


def test_colour_layout_gives_empty_blocks_the_mean_of_the_others():
    pixels, mask = np.zeros((64, 64, 3), np.uint8), np.zeros((64, 64), bool)
    # There is one pixel in each block on the left, and all those on the right.
    mask[::8, 0] = mask[:, 56:] = True
    pixels[:, 56:] = 200
    expected = np.full_like(pixels, 100)
    expected[:, :8], expected[:, 56:] = 0, 200
    assert np.array_equal(
        featfw.describe(pixels, "cld", mask=mask), featfw.describe(expected, "cld")
    )


def test_haralick_is_that_of_mahotas_without_the_zeros():
    grey = noise()[..., 0] // 4 + 1
    expected = oracle("mahotas").features.haralick(grey * RING, ignore_zeros=True)
    assert featfw.describe(grey, "haralick", mask=RING) == pytest.approx(
        expected.ravel(), 1e-5, 1e-6
    )


def test_binary_patterns_leave_out_the_edge_of_a_region():
    ramp = as_color(np.tile(np.arange(64) * 3, (64, 1)))
    assert featfw.describe(ramp, "lbp", mask=RING).max() == 1


def test_covariance_pools_the_pixels_inside():
    pixels = np.zeros((64, 64, 3), np.uint8)
    pixels[:, 32:] = 255
    triangle = np.tri(64, dtype=bool)
    names = list(named_values(pixels, "covariance"))
    values = dict(zip(names, featfw.describe(pixels, "covariance", mask=triangle), strict=True))
    assert (values["mean_x"], values["mean_y"]) == pytest.approx((1 / 3, 2 / 3), abs=0.01)


def test_zernike_moments_of_a_region_ignore_how_it_is_turned():
    white = np.full((200, 200), 255, np.uint8)
    upright, turned = (
        featfw.describe(white, "zernike", mask=ellipse(200, 200, (80, 30), degrees))
        for degrees in (0, 45)
    )
    assert upright == pytest.approx(turned, abs=0.015)
    assert upright[3] > 0.1
