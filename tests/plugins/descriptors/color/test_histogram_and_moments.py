import numpy as np
import pytest
from scipy import stats

import featfw
from featfw_plugins.descriptors.color.spaces import SPACES
from helpers import oracle, varied_images

OPPONENT = np.array([[1, -1, 0], [1, 1, -2], [1, 1, 1]]) / np.sqrt([[2], [6], [3]])
CONVERSIONS = {
    "rgb": lambda pixels: pixels.astype(float),
    "hsv": lambda rgb: oracle("skimage.color").rgb2hsv(rgb),
    "lab": lambda rgb: oracle("skimage.color").rgb2lab(rgb),
    "opponent": lambda pixels: pixels @ OPPONENT.T,
}


def cells(pixels, space, grid):
    values = CONVERSIONS[space](pixels)
    rows, columns = (np.arange(side) * grid // side for side in pixels.shape[:2])
    return [values[rows == r][:, columns == c].reshape(-1, 3) for r, c in np.ndindex(grid, grid)]


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize(("bins", "grid"), [((8, 7, 7), 1), ((9, 5, 3), 3)])
def test_the_histogram_is_numpys(space, bins, grid):
    spec = f"color-histogram:space={space}:bins={'/'.join(map(str, bins))}:grid={grid}"
    _, lows, highs = SPACES[space]
    for pixels in varied_images():
        # A value that is on an edge goes up, however float64 has rounded it.
        points = (np.clip(cell + 1e-9, lows, highs) for cell in cells(pixels, space, grid))
        expected = [
            np.histogramdd(p, bins, list(zip(lows, highs, strict=True)))[0] / len(p) for p in points
        ]
        moved = abs(featfw.describe(pixels, spec) - np.ravel(expected)).sum() / (2 * grid**2)
        # Lab is read from tables, which can move a colour that is near an edge.
        assert moved < (0.02 if space == "lab" else 1e-6)


@pytest.mark.parametrize("space", ["lab", "opponent"])
def test_all_greys_are_on_one_side_of_the_edge_at_zero(space):
    bins = "1/8/8" if space == "lab" else "8/8/1"
    greys = np.arange(256, dtype=np.uint8)[None]
    assert featfw.describe(greys, f"color-histogram:space={space}:bins={bins}")[4 * 8 + 4] == 1


@pytest.mark.parametrize("space", SPACES)
@pytest.mark.parametrize("grid", [1, 2])
def test_the_moments_are_scipys(space, grid):
    for pixels in varied_images():
        found = featfw.describe(pixels, f"color-moments:space={space}:grid={grid}").reshape(
            -1, 3, 3
        )
        tolerance = 0.1 if space == "lab" else 1e-4
        for (means, deviations, skews), cell in zip(
            found.transpose(0, 2, 1), cells(pixels, space, grid), strict=True
        ):
            assert np.allclose(means, cell.mean(axis=0), atol=tolerance)
            assert np.allclose(deviations, cell.std(axis=0), atol=tolerance)
            assert np.allclose(
                skews**3, stats.moment(cell, 3), 1e-4, tolerance * (1 + 3 * cell.var(axis=0))
            )


@pytest.mark.parametrize(
    ("bins", "cause"), [("8/8", "one number or three"), ("256", "the limit is")]
)
def test_impossible_bins_are_refused(bins, cause):
    with pytest.raises(featfw.UsageError, match=cause):
        featfw.describe(varied_images()[0], f"color-histogram:bins={bins}")
