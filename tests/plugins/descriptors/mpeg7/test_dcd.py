import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

import featfw
from helpers import create, oracle, varied_images

KNOWN = np.array(
    [
        [200, 30, 30],
        [20, 20, 220],
        [250, 250, 250],
        [0, 0, 0],
        [30, 170, 40],
        [240, 220, 20],
        [128, 128, 128],
        [230, 120, 240],
    ]
)


def colors_of(pixels):
    return featfw.describe(np.asarray(pixels, np.uint8), "dcd").reshape(8, 4)


def stripes(colors, widths):
    return np.repeat(colors, widths, axis=0)[None].repeat(20, axis=0)


@pytest.mark.parametrize("count", range(1, 9))
def test_known_colours_come_back_with_their_shares_from_the_largest_down(count):
    widths = np.array([40, 25, 13, 9, 6, 4, 2, 1])[:count]
    found = colors_of(stripes(KNOWN[:count][::-1], widths[::-1]))
    assert np.allclose(found[:count], np.c_[KNOWN[:count], widths / widths.sum()])
    assert not found[count:].any()


def test_equal_shares_are_in_the_order_of_their_colours():
    assert colors_of(stripes(KNOWN[:3], 5))[:3, :3].tolist() == sorted(KNOWN[:3].tolist())


def test_noise_does_not_split_a_colour():
    pixels = stripes(KNOWN[[0, 1, 4]], [50, 30, 20])
    found = colors_of(pixels + np.random.default_rng(0).integers(-6, 7, pixels.shape))
    assert np.allclose(found[:3, :3], KNOWN[[0, 1, 4]], atol=1)
    assert np.allclose(found[:, 3], [0.5, 0.3, 0.2, 0, 0, 0, 0, 0])


def test_the_colours_keep_the_mean_and_are_not_alike():
    rgb2luv = oracle("skimage.color").rgb2luv
    for pixels in varied_images():
        found = colors_of(pixels)
        assert np.allclose(found[:, 3] @ found[:, :3], pixels.mean(axis=(0, 1)), atol=1e-3)
        assert (pdist(rgb2luv(found[found[:, 3] > 0, :3] / 255)) > 14.9).all()


def test_the_distance_is_the_standards():
    rgb2luv = oracle("skimage.color").rgb2luv
    near = KNOWN[:3] + np.array([[6, 0, 0], [0, 9, 0], [-9, -9, -9]])
    one, other = colors_of(stripes(KNOWN[:4], [4, 3, 2, 1])), colors_of(stripes(near, [1, 2, 3]))
    apart = cdist(rgb2luv(one[:, :3] / 255), rgb2luv(other[:, :3] / 255))
    alike, p, q = (1 - apart / 18) * (apart <= 15), one[:, 3], other[:, 3]
    distance = create(featfw.Descriptor, "dcd").search_distance
    found = distance.between(
        distance.points(one.reshape(1, -1)), distance.points(other.reshape(1, -1))
    )
    assert p @ alike @ q > 0.1
    assert found == pytest.approx(np.sqrt(p @ p + q @ q - 2 * p @ alike @ q), rel=1e-3)
