import numpy as np
import pytest
from hypothesis import given

import featfw
from featfw.testing import strategies
from featfw_plugins.descriptors.texture.lbp import lbp_codes
from helpers import as_color, named_values, noise, oracle

AXIS_BITS = 0b01010101


def both_codes(grey):
    ours = lbp_codes(featfw.Image(as_color(grey)), *grey.shape[::-1])
    theirs = oracle("skimage.feature").local_binary_pattern(grey, 8, 1).astype(np.uint8)
    return ours[1:-1, 1:-1], theirs[1:-1, 1:-1]


@pytest.mark.parametrize("turns", range(2))
def test_codes_equal_scikit_images_on_stripes_where_interpolation_changes_nothing(turns):
    levels = np.random.default_rng(0).permutation(256).astype(np.uint8)[:50]
    assert np.array_equal(*both_codes(np.rot90(np.tile(levels, (30, 1)), turns).copy()))


def test_the_four_uninterpolated_neighbours_agree_on_noise():
    ours, theirs = both_codes(noise(40, 50)[..., 0].copy())
    assert np.array_equal(ours & AXIS_BITS, theirs & AXIS_BITS)


def test_each_cell_has_its_own_shares():
    pixels = as_color(np.tile([9, 9, 9, 9, 9, 5, 3, 1], (8, 1)))
    values = named_values(pixels, "lbp:uniform=true:grid=2:scales=2")
    assert len(values) == 59 * 8
    assert values["s0_r0c0_code255"] == 1
    assert values["s0_r0c1_code124"] == 0.75
    assert values["s0_r0c1_code255"] == 0.25


def test_the_codes_that_are_not_uniform_are_pooled():
    plain, uniform = named_values(noise(), "lbp"), named_values(noise(), "lbp:uniform=true")
    rest = sum(share for name, share in plain.items() if name not in uniform)
    assert uniform["codeother"] == pytest.approx(rest)
    assert "code85" not in uniform


@given(strategies.contents(strategies.sizes(3, 60)))
def test_lbp_equals_a_plain_reading_of_its_steps(pixels):
    grey = featfw.Image(pixels).grey
    padded, (y, x) = np.pad(grey, 1, "edge"), np.indices(grey.shape) + 1
    neighbours = [(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)]
    codes = sum((padded[y + dy, x + dx] >= grey) << bit for bit, (dy, dx) in enumerate(neighbours))
    rows, columns = ([side // 3, 2 * side // 3] for side in grey.shape)
    cells = [cell for band in np.vsplit(codes, rows) for cell in np.hsplit(band, columns)]
    expected = [np.bincount(cell.ravel(), minlength=256) / cell.size for cell in cells]
    assert np.allclose(featfw.describe(pixels, "lbp:grid=3"), np.ravel(expected))
