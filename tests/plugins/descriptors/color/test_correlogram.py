import numpy as np
import pytest

import featfw
from helpers import create, noise, varied_images


def plain(pixels, distances):
    colors = pixels.astype(int) // 64 @ [16, 4, 1]
    (height, width), chances = colors.shape, []
    for d in distances:
        padded, matches = np.pad(colors, d, constant_values=-1), np.zeros(colors.shape)
        for y, x in np.ndindex(2 * d + 1, 2 * d + 1):
            if max(abs(y - d), abs(x - d)) == d:
                matches += padded[y : y + height, x : x + width] == colors
        counts = np.bincount(colors.ravel(), minlength=64)
        chances += list(np.bincount(colors.ravel(), matches.ravel(), 64) / (8 * d * counts.clip(1)))
    return chances


@pytest.mark.parametrize("distances", [(1, 3, 5, 7), (20, 2)])
def test_it_is_the_plain_version(distances):
    spec = f"correlogram:space=rgb:bins=4:distances={'/'.join(map(str, distances))}"
    for pixels in [*varied_images(), noise(1, 40) // 3, noise(40, 1) // 3]:
        assert np.allclose(featfw.describe(pixels, spec), plain(pixels, distances), atol=1e-6)


def test_the_largest_distance_does_not_overflow():
    flat = np.zeros((200, 200, 3), np.uint8)
    found = featfw.describe(flat, "correlogram:space=rgb:bins=4:distances=63")
    assert np.allclose(found, plain(flat, [63]))


def test_the_distance_is_the_papers():
    a, b = values = featfw.Extractor("correlogram").transform(varied_images()[:2])
    found = create(featfw.Descriptor, "correlogram").search_distance.between(values[:1], values[1:])
    assert found == pytest.approx((abs(a - b) / (1 + a + b)).sum(), rel=1e-4)
