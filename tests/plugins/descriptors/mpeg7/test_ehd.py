import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from featfw import describe
from featfw.testing import strategies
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
