import numpy as np

import featfw
from featfw_plugins.descriptors.texture.hmax import _max_pool
from helpers import create, drawings, noise


def test_prototypes_match_the_image_that_they_came_from_and_not_another():
    hmax, (room, landscape) = create(featfw.Descriptor, "hmax"), drawings(1)
    hmax.learn([featfw.Image(room)], 0)
    assert featfw.describe(room, hmax).min() > 0.9999
    assert featfw.describe(landscape, hmax).max() < 0.999


def test_c1_takes_the_maximum_of_overlapping_squares():
    responses = noise(12, 12).transpose(2, 0, 1).astype(np.float32, order="C")
    pooled = _max_pool(responses, 3)
    assert pooled.shape == (3, 3, 3)
    assert np.array_equal(pooled[1, 2], responses[:, 3:9, 6:12].max(axis=(1, 2)))
