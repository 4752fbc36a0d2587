import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import featfw
from featfw_plugins.descriptors.texture import gabor
from helpers import drawings, grating, named_values


@pytest.mark.parametrize(
    ("wavelength", "turn", "degrees"), [(4, 1, 22.5), (8, 4, 90), (16, 3, 135)]
)
def test_a_grating_peaks_in_its_filter_its_colour_and_its_cell(wavelength, turn, degrees):
    pixels = np.full((128, 128, 3), 128, np.uint8)
    pixels[32:64, 64:96, 1] = grating(wavelength, degrees, 32, amplitude=40)[..., 0]
    values = named_values(pixels, "gist")
    assert max(values, key=values.get) == f"g_w{wavelength}_o{turn}_r1c2"


def test_a_flat_image_has_no_energy():
    assert max(named_values(np.full((50, 70, 3), 200, np.uint8), "gist").values()) < 1e-4


def test_gist_equals_a_plain_reading_of_its_steps():
    def blur(planes):
        halving_four_cycles = 128 * np.sqrt(2 * np.log(2)) / (2 * np.pi * 4)
        return gaussian_filter(planes, halving_four_cycles, axes=(-2, -1))

    pixels = drawings()[0]
    logs = np.log1p(featfw.Image(pixels).resized(128, 128).planes.astype(float))
    detail = logs - blur(logs)
    spectrum = gabor.padded_spectrum(detail / (0.2 + np.sqrt(blur(detail.mean(axis=0) ** 2))))
    means = []
    for wavelength, directions in [(4, 8), (8, 8), (16, 4)]:
        responses = gabor.magnitudes(spectrum, wavelength, directions)
        cell = responses.shape[-1] // 4
        means.append(responses.reshape(3, directions, 4, cell, 4, cell).mean(axis=(3, 5)))
    assert np.allclose(featfw.describe(pixels, "gist"), np.hstack(means).ravel(), atol=2e-4)
