import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from featfw import describe
from featfw.testing import strategies
from featfw_plugins.descriptors.mpeg7.standard import table
from helpers import as_color, assert_conforms, both_sources, grating


@both_sources
def test_ehd_conforms(source):
    assert_conforms(source, "ehd", "ehd")


@given(strategies.flat())
def test_a_flat_image_has_no_edges(pixels):
    assert not describe(pixels, "ehd").any()


@given(
    st.sampled_from([(0, 0), (90, 1), (135, 2), (45, 3)]),
    st.integers(20, 40),
    st.integers(200, 300),
)
def test_stripes_land_in_the_bin_of_their_direction(case, wavelength, side):
    travel, kind = case
    codes = describe(grating(wavelength, travel, side), "ehd").reshape(16, 5)
    assert (codes.argmax(axis=1) == kind).all()


def test_a_small_image_is_enlarged_before_its_edges_are_found():
    codes = describe(as_color(np.tile([0, 255], (16, 8))), "ehd").reshape(16, 5)
    assert codes.tolist() == [[7, 0, 0, 0, 0]] * 16


@given(strategies.contents(strategies.sizes(70, 300)))
def test_ehd_equals_a_plain_reading_of_its_steps(pixels):
    grey = pixels.sum(axis=2, dtype=int) // 3
    half = max(1, int(np.sqrt(grey.size // 1100) / 2))
    side, (height, width) = 2 * half, grey.shape
    rows, columns = height // side, width // side
    blocks = grey[: rows * side, : columns * side].reshape(rows, 2, half, columns, 2, half)
    (p, q), (r, s) = blocks.sum(axis=(2, 5)).transpose(1, 3, 0, 2)
    straight = [p + r - q - s, p + q - r - s]
    strengths = np.abs([*straight, np.sqrt(2) * (p - s), np.sqrt(2) * (q - r), 2 * (p - q - r + s)])
    kinds = np.where(strengths.max(axis=0) / half**2 >= 11, strengths.argmax(axis=0), -1)
    y, x = side * np.indices(kinds.shape)
    regions = 4 * (4 * y // height) + 4 * x // width
    shares = [np.mean(kinds[regions == region] == kind) for region, kind in np.ndindex(16, 5)]
    codes = abs(np.reshape(shares, (16, 5, 1)) - table("ehd", "levels")).argmin(axis=2)
    assert np.array_equal(describe(pixels, "ehd"), codes.ravel())
