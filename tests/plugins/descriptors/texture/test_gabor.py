import numpy as np
import pytest

from featfw_plugins.descriptors.texture import gabor
from helpers import grating, noise


def respond(grey, wavelength, directions):
    return gabor.magnitudes(gabor.padded_spectrum(grey[None]), wavelength, directions)[0]


@pytest.mark.parametrize("wavelength", [4, 5.66, 8, 16])
@pytest.mark.parametrize("turn", range(4))
def test_a_matching_grating_gives_half_its_amplitude_in_one_direction(wavelength, turn):
    responses = respond(grating(wavelength, 45 * turn)[..., 0], wavelength, 4)
    centre = responses[:, responses.shape[1] // 2, responses.shape[1] // 2]
    assert centre[turn] == pytest.approx(50, rel=0.03)
    assert np.delete(centre, turn).max() < 6


def test_plain_brightness_gives_nothing():
    assert respond(np.full((128, 128), 255, np.uint8), 8, 8).max() < 1e-3


def test_samples_are_centred_so_a_half_turn_only_reverses_them():
    grey = noise(128, 128)[..., 0]
    turned = respond(grey[::-1, ::-1], 8, 4)[:, ::-1, ::-1]
    assert np.allclose(turned, respond(grey, 8, 4), atol=1e-3)


@pytest.mark.parametrize(("wavelength", "step"), [(4, 2), (5.66, 2), (8, 4), (16, 8)])
@pytest.mark.parametrize("directions", [4, 8])
def test_the_small_transforms_equal_filtering_at_full_size(wavelength, step, directions):
    grey = noise(128, 128)[..., 0]
    spectrum = np.fft.fft2(np.pad(grey, 8, "symmetric"))
    down, across = np.meshgrid(*[np.fft.fftfreq(144)] * 2, indexing="ij")
    spectrum *= np.exp(2j * np.pi * (down + across) * (step - 1) / 2)  # This centres the samples.
    half_height = np.tan(np.pi / directions / 2)
    for turn, found in enumerate(respond(grey, wavelength, directions)):
        turned = wavelength * (across - 1j * down) * np.exp(-1j * np.pi * turn / directions)
        along, aside = turned.real, turned.imag
        at_peak, at_zero, morlet = (np.exp(-0.5 * (d / 0.35) ** 2) for d in (along - 1, along, 1))
        gains = (at_peak - morlet * at_zero) * 0.5 ** ((aside / half_height) ** 2)
        expected = abs(np.fft.ifft2(spectrum * gains))[8:-8:step, 8:-8:step]
        # The difference is the filter's tail, which lies outside the square that is kept.
        assert np.linalg.norm(found - expected) < 0.03 * np.linalg.norm(expected)
