import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from featfw import describe
from featfw_plugins.descriptors.mpeg7.standard import table
from helpers import assert_conforms, both_sources, grating, noise


@both_sources
def test_htd_conforms(source):
    assert_conforms(source, "htd_crop", "htd:fit=crop")


@given(st.integers(1, 4), st.integers(0, 5), st.integers(4, 12))
def test_a_grating_peaks_in_the_channel_of_its_frequency_and_direction(scale, turn, amplitude):
    cycles = 3 * 2**scale - 1.5
    # Dark, since the edge of a bright image against its zero padding is itself a strong texture.
    pixels = grating(128 / cycles, 30 * turn - 90, 128, amplitude) - np.uint8(128 - amplitude)
    codes = describe(pixels, "htd")[2:32]
    low, high = table("htd", "energy_min"), table("htd", "energy_max")
    energies = low + codes.reshape(5, 6) / 255 * (high - low)
    assert np.unravel_index(energies.argmax(), (5, 6)) == (scale, turn)


def test_the_default_sees_the_whole_picture_and_crop_only_its_corner():
    small = noise(128, 128)
    large = small.repeat(3, axis=0).repeat(2, axis=1)
    assert np.array_equal(describe(large, "htd"), describe(small, "htd"))
    assert np.array_equal(describe(large, "htd:fit=crop"), describe(large[:128, :128], "htd"))
