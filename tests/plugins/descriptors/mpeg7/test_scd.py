import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from featfw import describe
from featfw.testing import images
from featfw_plugins.descriptors.mpeg7.scd import _histogram
from featfw_plugins.descriptors.mpeg7.hue import _hue_terms
from helpers import assert_conforms, both_sources, every_color, hue_numerator


@both_sources
def test_scd_conforms(source):
    assert_conforms(source, "scd256", "scd:coefficients=256")


@given(images(), st.randoms(use_true_random=True))
def test_scd_ignores_pixel_order(pixels, random):
    order = np.random.default_rng(random.getrandbits(32)).permutation(pixels.size // 3)
    shuffled = pixels.reshape(-1, 3)[order].reshape(pixels.shape)
    assert np.array_equal(describe(pixels, "scd"), describe(shuffled, "scd"))


@given(images(), st.sampled_from([16, 32, 64, 128]))
def test_a_shorter_scd_is_a_prefix_of_a_longer(pixels, count):
    longest = describe(pixels, "scd:coefficients=256")
    assert np.array_equal(describe(pixels, f"scd:coefficients={count}"), longest[:count])


def test_float_arithmetic_bins_all_16_million_colours_as_integers_would():
    for planes in every_color():
        value, spread, numerator = hue_numerator(planes)
        numerator = np.where(numerator == 0, 6 * spread, numerator)
        hue = 255 * numerator // np.maximum(6 * spread, 1)
        row = 4 * (value // 64) + 255 * spread // np.maximum(value, 1) // 64
        expected = np.bincount(16 * row + hue // 16, minlength=256)
        assert np.array_equal(_histogram(_hue_terms(planes)).sum(axis=0), expected)
