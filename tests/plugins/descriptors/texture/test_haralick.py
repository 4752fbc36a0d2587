import numpy as np
import pytest

import featfw
from helpers import named_values, noise, oracle, varied_images


@pytest.mark.parametrize(
    ("distances", "levels", "mean"), [((1,), 256, False), ((2, 5), 256, True), ((1,), 10, False)]
)
def test_it_gives_the_values_of_mahotas(distances, levels, mean):
    spec = f"haralick:distances={'/'.join(map(str, distances))}:levels={levels}:mean={mean}"
    for pixels in [*varied_images(), np.full((80, 80), 77, np.uint8)]:
        grey = featfw.Image(pixels).grey.astype(int) * levels // 256
        expected = [
            oracle("mahotas.features").haralick(grey, distance=d, return_mean=mean)
            for d in distances
        ]
        assert np.allclose(featfw.describe(pixels, spec), np.ravel(expected), 1e-6, 1e-6)


def test_a_direction_without_pairs_has_no_contrast():
    values = named_values(noise(1, 50), "haralick")
    assert values["d1_vertical_contrast"] == 0 < values["d1_horizontal_contrast"]


def test_the_papers_difference_variance_is_that_of_the_differences():
    pixels = noise()
    usual, paper = (
        named_values(pixels, f"haralick{s}") for s in ("", ":difference_variance=paper")
    )
    differences = abs(np.diff(featfw.Image(pixels).grey.astype(int)))
    assert paper["d1_horizontal_difference_variance"] == pytest.approx(differences.var())
    assert all(name.endswith("difference_variance") for name in usual if usual[name] != paper[name])
