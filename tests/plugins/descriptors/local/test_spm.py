import numpy as np

import featfw
from featfw_plugins.descriptors.local.spm import pyramid
from helpers import drawings, learned


def test_a_pyramid_computed_by_hand():
    centres = np.array([[0.1, 0.1], [0.3, 0.1], [0.9, 0.1], [0.1, 0.6]])
    whole, quarters, sixteenths = np.zeros(2), np.zeros((2, 2, 2)), np.zeros((4, 4, 2))
    whole[:] = 3, 1
    quarters[0, 0, 0], quarters[0, 1, 1], quarters[1, 0, 0] = 2, 1, 1
    sixteenths[0, 0, 0] = sixteenths[0, 1, 0] = sixteenths[0, 3, 1] = sixteenths[2, 0, 0] = 1
    expected = np.concatenate([whole / 4, quarters.ravel() / 4, sixteenths.ravel() / 2]) / 4
    assert np.array_equal(pyramid(np.array([0, 0, 1, 0]), centres, 2), expected)


def test_the_top_of_the_pyramid_is_the_bag_of_features():
    pixels = drawings(1, seed=5)[1]
    bag = featfw.describe(pixels, learned("bof:words=20"))
    assert np.allclose(featfw.describe(pixels, learned("spm:words=20"))[:20], bag / 4)
