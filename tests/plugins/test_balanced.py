import numpy as np
import pytest
from scipy.spatial.distance import pdist

import featfw
from helpers import blobs, create


@pytest.mark.parametrize(("spec", "ratio"), [("balanced", 1), ("balanced:weights=3/1/1", 3)])
def test_a_blocks_say_is_its_weight_whatever_its_length_or_units(spec, ratio):
    short, long = blobs(dimensions=3)[0], 1000 * blobs(dimensions=200)[0]
    blocks = [featfw.Block(values) for values in (short, long, np.ones_like(short))]
    fusion = create(featfw.Fusion, spec)
    fusion.fit(blocks)
    values = fusion.fuse(blocks)[0].values
    first, second = (pdist(part, "sqeuclidean").mean() for part in (values[:, :3], values[:, 3:]))
    assert first / second == pytest.approx(ratio, rel=1e-3)


def test_the_wrong_number_of_weights_is_refused_before_any_work():
    with pytest.raises(featfw.UsageError, match="one weight for each of csd, cld"):
        featfw.Pipeline.choose(descriptors="csd,cld", fusion="balanced:weights=1/2/3")
