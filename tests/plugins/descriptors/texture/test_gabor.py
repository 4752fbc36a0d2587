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
