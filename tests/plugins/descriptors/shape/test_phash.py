import numpy as np
import pytest
from PIL import Image

import featfw
from featfw_plugins.descriptors.shape.lanczos import small_grey
from helpers import noise, oracle, save, varied_images


def test_it_gives_the_bits_of_imagehash():
    imagehash = oracle("imagehash")
    for pixels in [*varied_images(), np.zeros((5, 5), np.uint8), np.full((50, 70), 200, np.uint8)]:
        expected = imagehash.phash(Image.fromarray(pixels)).hash.ravel()
        assert np.array_equal(featfw.describe(pixels, "phash"), expected)


@pytest.mark.parametrize("shape", [(1, 1), (32, 32), (20, 700), (232, 132), (233, 132), (900, 7)])
def test_the_small_picture_is_pillows(shape):
    expected = (
        Image.fromarray(noise(*shape)).convert("L").resize((32, 32), Image.Resampling.LANCZOS)
    )
    assert np.array_equal(small_grey(featfw.Image(noise(*shape)), 32), expected)


def test_its_distance_is_hammings(tmp_path):
    imagehash = oracle("imagehash")
    one, other = (save(tmp_path / f"{seed}.png", noise(seed=seed)) for seed in (1, 2))
    (match,) = featfw.Library(other, descriptors="phash").similar(one)
    assert match.distance == imagehash.phash(Image.open(one)) - imagehash.phash(Image.open(other))
