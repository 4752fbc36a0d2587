import numpy as np
import pytest

from helpers import grating, named_values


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
