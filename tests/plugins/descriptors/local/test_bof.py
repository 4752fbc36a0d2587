import numpy as np
from scipy.spatial.distance import cdist

import featfw
from featfw_plugins.descriptors.local.sift import dense_sift
from helpers import drawings, learned


def test_bof_is_the_share_of_patches_nearest_to_each_word():
    bof, pixels = learned("bof:words=20"), drawings(1, seed=5)[0]
    words = cdist(dense_sift(featfw.Image(pixels), 256, bof.stride), bof.codebook).argmin(axis=1)
    expected = np.bincount(words, minlength=20) / len(words)
    assert np.allclose(featfw.describe(pixels, bof), expected, atol=1.1 / len(words))


def test_the_seed_decides_the_codebook():
    assert not np.array_equal(
        learned("bof:words=9", 1).codebook, learned("bof:words=9", 2).codebook
    )
