import numpy as np
from skimage.color import rgb2lab

import featfw
from featfw_plugins.descriptors.local.color_fisher import lab_moments
from helpers import as_color, learned, noise


def test_lab_equals_scikit_images():
    pixels = noise()
    assert np.allclose(
        100 * lab_moments(featfw.Image(pixels).planes)[..., :3], rgb2lab(pixels), atol=0.3
    )


def test_it_learns_from_grey_images_and_still_describes_colour():
    descriptor = learned("color-fisher")
    descriptor.learn([featfw.Image(as_color(noise(seed=n)[..., 0])) for n in range(2)], 0)
    assert np.isclose(np.linalg.norm(featfw.describe(noise(), descriptor)), 1, atol=1e-4)
