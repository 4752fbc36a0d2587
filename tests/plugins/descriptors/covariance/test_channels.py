import numpy as np
import pytest

import featfw
from featfw_plugins.descriptors.covariance.channels import CHANNELS
from featfw_plugins.descriptors.texture import gabor
from featfw_plugins.descriptors.texture.lbp import lbp_codes
from helpers import channel_stack, noise


@pytest.mark.parametrize("as_printed", [False, True])
def test_the_channels_equal_a_plain_reading_of_their_definitions(as_printed):
    image = featfw.Image(noise(256, 256))
    red, green, blue = image.planes.astype(float)
    o1, o2 = (red - green) / np.sqrt(2), (red + green - 2 * blue) / np.sqrt(6)
    o3 = (red + green + blue) / np.sqrt(3) + 4
    first = np.clip(o1 * o2 / (o2**2 + 4**2), -4, 4) / 4 if as_printed else o1 / o3
    (y, x), padded = np.indices((256, 256)), np.pad(image.grey / 255, 1, "edge")
    expected = {
        "x": x / 255,
        "y": y / 255,
        "color1": (1 + first) / 2,
        "color2": (1 + o2 / o3) / 2,
        "dx": abs(padded[1:-1, 2:] - padded[1:-1, :-2]),
        "dy": abs(padded[2:, 1:-1] - padded[:-2, 1:-1]),
        "lbp": lbp_codes(image, 256, 256) / 255,
        "intensity": image.grey / 255,
    }
    spectrum = gabor.padded_spectrum(image.grey[None])
    for wavelength, step in [(4, 2), (8, 4), (16, 8)]:
        for turn, samples in enumerate(gabor.magnitudes(spectrum, wavelength, 4)[0]):
            expected[f"gabor{wavelength}_{45 * turn}"] = samples[y // step, x // step] * 4 / 255
    for name, found in zip(CHANNELS, channel_stack(image.pixels, as_printed), strict=True):
        assert np.allclose(found, expected[name], atol=1e-6), name
