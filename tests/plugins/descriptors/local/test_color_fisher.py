import numpy as np
from scipy.ndimage import correlate1d

import featfw
from featfw_plugins.descriptors.color.lab import to_lab
from featfw_plugins.descriptors.local.patches import gather_patches
from helpers import as_color, create, learned, noise, oracle


def test_lab_equals_scikit_images():
    pixels = noise()
    assert np.allclose(
        np.dstack(to_lab(featfw.Image(pixels).planes)),
        oracle("skimage.color").rgb2lab(pixels),
        atol=0.3,
    )


def test_it_learns_from_grey_images_and_still_describes_colour():
    descriptor = learned("color-fisher")
    descriptor.learn([featfw.Image(as_color(noise(seed=n)[..., 0])) for n in range(2)], 0)
    assert np.isclose(np.linalg.norm(featfw.describe(noise(), descriptor)), 1, atol=1e-4)


def test_the_patches_equal_a_plain_reading_of_their_steps():
    def cell_means(maps):
        for axis in range(2):
            maps = correlate1d(maps, np.array([1, 3, 5, 7, 7, 5, 3, 1]) / 32, axis, mode="nearest")
        return maps[2::4, 2::4]

    image = featfw.Image(noise(64, 64))
    lab = np.dstack(to_lab(image.planes, white=1)).astype(float)
    means = cell_means(lab)
    cells = np.dstack([means, np.sqrt(cell_means(lab**2) - means**2), np.zeros((16, 16, 2))])
    cells = np.sign(cells) * np.sqrt(abs(cells)) / 2
    expected = [cells[y : y + 4, x : x + 4].ravel() for y, x in np.ndindex(13, 13)]
    patches = gather_patches(create(featfw.Descriptor, "color-fisher").grid(image, 64))
    assert np.allclose(patches, expected, atol=1e-4)
