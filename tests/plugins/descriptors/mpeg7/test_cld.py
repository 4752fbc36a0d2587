import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from featfw import describe
from featfw.testing import strategies
from helpers import assert_conforms, both_sources, named_values

EIGHTS = strategies.sizes(1, 12).map(lambda size: (8 * size[0], 8 * size[1]))


@both_sources
def test_cld_conforms(source):
    assert_conforms(source, "cld64", "cld:y=64:c=64")


@given(strategies.contents(EIGHTS), st.integers(2, 4))
def test_cld_ignores_pixel_replication(pixels, factor):
    larger = pixels.repeat(factor, axis=0).repeat(factor, axis=1)
    assert np.array_equal(describe(larger, "cld:y=64:c=64"), describe(pixels, "cld:y=64:c=64"))


@given(strategies.flat())
def test_a_flat_image_has_every_ac_code_at_16(pixels):
    assert (describe(pixels, "cld:y=64:c=64").reshape(3, 64)[:, 1:] == 16).all()


@given(strategies.blocks())
def test_the_default_keeps_the_first_of_each_channel(pixels):
    short, full = named_values(pixels, "cld"), named_values(pixels, "cld:y=64:c=64")
    assert len(short) == 22
    assert short.items() <= full.items()
