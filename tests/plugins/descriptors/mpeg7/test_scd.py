import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from featfw import Image, describe
from featfw.testing import images
from featfw_plugins.descriptors.mpeg7.hue import hue_terms
from featfw_plugins.descriptors.mpeg7.scd import _histogram
from featfw_plugins.descriptors.mpeg7.standard import table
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


def plain_histogram(planes):
    value, spread, numerator = hue_numerator(planes)
    numerator = np.where(numerator == 0, 6 * spread, numerator)
    hue = 255 * numerator // np.maximum(6 * spread, 1)
    row = 4 * (value // 64) + 255 * spread // np.maximum(value, 1) // 64
    return np.bincount(16 * row + hue // 16, minlength=256)


def test_float_arithmetic_bins_all_16_million_colours_as_integers_would():
    for planes in every_color():
        terms = hue_terms(Image(planes.T[None]))
        assert np.array_equal(_histogram(terms).sum(axis=0), plain_histogram(planes))


@given(images())
def test_scd_equals_a_plain_reading_of_its_steps(pixels):
    counts = plain_histogram(pixels.reshape(-1, 3).T).reshape(16, 16)
    shares = np.floor(2047 * counts / counts.sum() + 0.49999)
    cells = np.minimum(15, np.floor(15 * (shares / 818.8) ** 0.4 + 0.5))
    every, top = np.arange(16), [0, 2, 8, 10]
    even, odd, fourth = every[::2], every[1::2], every[::4]
    for rows, columns, down, across in [
        (every, even, 0, 1),
        (even, even, 1, 0),
        (top, even, 4, 0),
        (top, fourth, 0, 2),
        ([0, 8], fourth, 2, 0),
        ([0], fourth, 8, 0),
        ([0], [0, 8], 0, 4),
        ([0], [0], 0, 8),
    ]:
        y, x = np.ix_(rows, columns)
        a, b = cells[y, x], cells[y + down, x + across]
        cells[y, x], cells[y + down, x + across] = a + b, b - a
    groups = (top, fourth), (top, fourth + 2), ([4, 6, 12, 14], even), (odd, even), (every, odd)
    coefficients = np.concatenate([cells[np.ix_(*group)].ravel() for group in groups])
    limits = 2 ** (table("scd", "bits") - 1) - 1
    expected = np.clip(coefficients - table("scd", "offset"), -limits, limits)
    assert np.array_equal(describe(pixels, "scd:coefficients=256"), expected)
