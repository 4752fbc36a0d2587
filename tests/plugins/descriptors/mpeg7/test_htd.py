import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from featfw import Image, describe
from featfw_plugins.descriptors.mpeg7.padded_dft import IMAGINARY, cell_of, padded_dft
from featfw_plugins.descriptors.mpeg7.standard import table
from helpers import assert_conforms, both_sources, drawings, grating, noise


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


def plain_spectrum(grey):
    return np.fft.fft2(np.roll(np.pad(grey.astype(float), (0, 256)), (-64, -64), axis=(0, 1)))


def test_the_padded_transform_equals_numpys():
    grey = Image(noise(128, 128)).grey
    spectrum, cells = padded_dft(grey), cell_of(*np.indices((192, 384)))
    found = spectrum[cells] + 1j * spectrum[cells + IMAGINARY]
    assert np.allclose(found, plain_spectrum(grey)[:192], atol=0.5)


@pytest.mark.parametrize("picture", range(4))
def test_htd_equals_a_plain_reading_of_its_steps(picture):
    pixels = drawings()[picture]
    grey = Image(pixels).resized_grey(128, 128)
    degrees, radius = np.indices((180, 64))
    places = 3 * radius * [np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]
    samples = map_coordinates(plain_spectrum(grey), places, order=1, mode="grid-wrap")
    power = abs(samples) ** 2 * radius**2 / 16
    channels = [
        power
        * 2 ** (-2 * ((radius - centre) / width) ** 2)
        * 2 ** (-2 * (((degrees - direction + 90) % 180 - 90) / 15) ** 2)
        for centre, width in [(1.5, 1), (4.5, 2), (10.5, 4), (22.5, 8), (46.5, 16)]
        for direction in np.arange(0, 180, 30) - 0.5
    ]
    energies, deviations = np.log1p([np.mean(channels, (1, 2)), np.std(channels, (1, 2))])

    def code(values, low, high):
        return np.floor(255 * (values - np.ravel(low)) / np.ravel(high - low)).clip(0, 255)

    expected = np.concatenate(
        [
            code(grey.mean(), 0, 255),
            code(grey.std(), 1.309462, 109.476530),
            code(energies, table("htd", "energy_min"), table("htd", "energy_max")),
            code(deviations, table("htd", "deviation_min"), table("htd", "deviation_max")),
        ]
    )
    # Rounding in float32 may carry a value across the boundary between two codes.
    assert abs(describe(pixels, "htd") - expected).sum() <= 1
