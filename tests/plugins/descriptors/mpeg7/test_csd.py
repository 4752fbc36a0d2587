import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

from featfw import Image, describe
from featfw.testing import strategies
from featfw_plugins.descriptors.mpeg7.csd import _count_windows, _quantise, _scratch
from featfw_plugins.descriptors.mpeg7.hue import hue_terms
from helpers import assert_conforms, both_sources, every_color, hue_numerator


@both_sources
@pytest.mark.parametrize("bins", [32, 64, 128, 256])
def test_csd_conforms(source, bins):
    assert_conforms(source, f"csd{bins}", f"csd:bins={bins}")


@given(strategies.contents(strategies.sizes(8, 300)))
def test_csd_ignores_flips_and_quarter_turns(pixels):
    for moved in (pixels[::-1], pixels[:, ::-1], np.rot90(pixels)):
        assert np.array_equal(describe(moved, "csd:bins=256"), describe(pixels, "csd:bins=256"))


@given(strategies.flat(), st.sampled_from([32, 64, 128, 256]))
def test_a_flat_image_fills_exactly_one_bin(pixels, bins):
    assert sorted(describe(pixels, f"csd:bins={bins}")) == [0] * (bins - 1) + [255]


@given(strategies.blocks(strategies.sizes(8, 300)))
def test_the_bitwise_count_equals_looking_in_every_window(pixels):
    colors, counts = pixels[..., 0].copy(), np.zeros(256, np.int64)
    _count_windows(None, colors, counts, *_scratch()[1:])
    windows = sliding_window_view(colors, (8, 8))
    expected = {color: (windows == color).any(axis=(2, 3)).sum() for color in np.unique(colors)}
    assert {color: counts[color] for color in np.flatnonzero(counts)} == expected


def plain_colors(planes):
    bounds, firsts = np.array([0, 6, 20, 60, 110]), np.array([224, 192, 128, 64, 0])
    hues, sums = np.array([1, 4, 16, 16, 16]), np.array([32, 8, 4, 4, 4])
    largest, spread, numerator = hue_numerator(planes)
    degrees = (120 * numerator + spread) // np.maximum(2 * spread, 1) % 360
    total = (2 * largest - spread + 1) // 2
    part = np.searchsorted(bounds, spread, side="right") - 1
    bound, levels = bounds[part], sums[part]
    level = np.minimum(levels - 1, (2 * total - bound) * levels // (2 * (255 - bound)))
    return firsts[part] + degrees * hues[part] // 360 * levels + level


def test_float_arithmetic_bins_all_16_million_colours_as_integers_would():
    for planes in every_color():
        colors = np.empty(planes.shape[1], np.uint8)
        _quantise(hue_terms(Image(planes.T[None])), colors, _scratch()[0])
        assert np.array_equal(colors, plain_colors(planes))


@given(strategies.contents(strategies.sizes(8, 60)))
def test_csd_equals_a_plain_reading_of_its_steps(pixels):
    windows = sliding_window_view(plain_colors(pixels.transpose(2, 0, 1)), (8, 8))
    shares = [(windows == color).any(axis=(2, 3)).mean() for color in range(256)]
    starts, levels = [0, 1e-12, 0.037, 0.08, 0.195, 0.32, 1], [0, 1, 25, 20, 35, 35, 140]
    codes = np.interp(shares, starts, np.cumsum(levels)).astype(int)
    assert np.array_equal(describe(pixels, "csd:bins=256"), np.minimum(codes, 255))
