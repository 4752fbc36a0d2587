import numpy as np
import pytest

import featfw
from helpers import oracle, varied_images


@pytest.mark.parametrize("degree", [8, 0, 15])
def test_it_gives_the_values_of_mahotas(degree):
    for pixels in [*varied_images(), np.full((11, 10), 9, np.uint8)]:
        grey = featfw.Image(pixels).grey.copy()
        expected = oracle("mahotas.features").zernike_moments(grey, min(grey.shape) / 2, degree)
        assert np.allclose(featfw.describe(pixels, f"zernike:degree={degree}"), expected, atol=1e-6)


def test_a_disc_without_light_gives_zeros():
    ends = np.zeros((4, 99), np.uint8)
    assert not featfw.describe(ends, "zernike").any()
    ends[:, [0, -1]] = 255
    assert not featfw.describe(ends, "zernike").any()
