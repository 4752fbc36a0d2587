import numpy as np
from scipy.spatial.distance import cdist

from featfw import Block, Fusion
from helpers import blobs, create


def test_blocks_stand_side_by_side_and_their_distances_add():
    first, second = blobs((400, 400))[0], blobs((400, 400), seed=1)[0] + np.float32(1000)
    (fused,) = create(Fusion, "concat").fuse([Block(first), Block(second)])
    joined = np.hstack([first, second])
    assert np.array_equal(fused.values, joined)
    expected = cdist(joined, joined, "sqeuclidean")
    assert np.allclose(fused.squared_distances(np.arange(800), jobs=2), expected, atol=1e-3)
