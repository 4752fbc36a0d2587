import numpy as np
import pytest

import featfw
from helpers import oracle, varied_images


def hog(*arguments, **named):
    return oracle("skimage.feature").hog(*arguments, **named)


@pytest.mark.parametrize(
    ("orientations", "cell", "block", "norm", "size", "sqrt"),
    [
        (9, 16, 2, "L2-Hys", 256, False),
        (8, 8, 3, "L1", 128, False),
        (7, 5, 1, "L2", 64, False),
        (12, 7, 2, "L1-sqrt", 100, False),
        (4, 32, 2, "L2-Hys", 64, True),
    ],
)
def test_it_gives_the_values_of_scikit_image(orientations, cell, block, norm, size, sqrt):
    spec = f"hog:orientations={orientations}:cell={cell}:block={block}:norm={norm}:size={size}"
    for pixels in varied_images():
        grey = featfw.Image(pixels).resized_grey(size, size)
        expected = hog(grey, orientations, (cell, cell), (block, block), norm, transform_sqrt=sqrt)
        assert np.allclose(featfw.describe(pixels, f"{spec}:sqrt={sqrt}"), expected, atol=1e-6)


@pytest.mark.parametrize("orientations", [4, 7, 9, 12, 28, 52, 180])
def test_gradients_on_the_edge_of_a_bin_go_where_they_do_in_scikit_image(orientations):
    grey = np.random.default_rng(0).integers(0, 3, (32, 32), np.uint8)  # Multiples of 45°, mostly.
    found = featfw.describe(grey, f"hog:size=32:cell=4:orientations={orientations}")
    assert np.allclose(found, hog(grey, orientations, (4, 4), (2, 2)), atol=1e-6)


@pytest.mark.parametrize(
    ("spec", "cause"), [("cell=200", "does not fit"), ("cell=1", "larger cells")]
)
def test_impossible_sizes_are_refused(spec, cause):
    with pytest.raises(featfw.UsageError, match=cause):
        featfw.describe(varied_images()[0], f"hog:{spec}")
