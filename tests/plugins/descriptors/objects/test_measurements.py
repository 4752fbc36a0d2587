"""`geometry`, `intensity` and `hu` agree with their peers on any region."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import featfw
from featfw.testing import strategies
from featfw_plugins.descriptors.objects.geometry import NAMES
from helpers import noise, oracle
from region_pictures import ellipse

# The margin keeps a mask from being its whole picture.
MASKS = strategies.masks(strategies.sizes(1, 50)).map(lambda mask: np.pad(mask, [(2, 1), (3, 0)]))


def values(spec, mask, picture=None, **options):
    picture = np.zeros(mask.shape, np.uint8) if picture is None else picture
    return featfw.describe(picture, spec, mask=mask, **options)


@settings(max_examples=300)
@given(MASKS)
def test_geometry_is_that_of_regionprops(mask):
    (region,) = oracle("skimage.measure").regionprops(mask.astype(np.uint8))
    found = dict(zip(NAMES, values("geometry", mask), strict=True))
    for name in set(NAMES) - {"circularity", "orientation"}:
        assert found[name] == pytest.approx(
            region[name], rel=1e-6, abs=1e-3 * ("ecc" in name) + 1e-5
        ), name
    if region.eccentricity > 0.01:
        assert np.sin(found["orientation"] - region.orientation) == pytest.approx(0, abs=1e-4)


def test_geometry_of_known_shapes():
    disc = dict(zip(NAMES, values("geometry", ellipse(500, 500, (200, 200))), strict=True))
    assert disc["area"] == pytest.approx(np.pi * 200**2, rel=1e-3)
    assert disc["feret_diameter_max"] == pytest.approx(400, abs=2)
    assert 0.89 < disc["circularity"] < 1
    ring = ellipse(radii=(30, 24)) & ~ellipse(radii=(20, 12))
    assert values("geometry", ring)[NAMES.index("euler_number")] == 0


def test_turning_mirroring_and_scaling_change_only_what_they_should():
    mask = ellipse(200, 200, (80, 30), 20) | ellipse(200, 200, (20, 70), centre=(90, 60))
    base, turned = values("geometry", mask), NAMES.index("orientation")
    for changed in (mask[::-1], np.rot90(mask)):
        assert np.delete(values("geometry", changed), turned) == pytest.approx(
            np.delete(base, turned)
        )
    scaled = values("geometry", mask.repeat(3, 0).repeat(3, 1)) / base
    assert scaled[[0, 2, 3, 4, 5, 6, 7, 8]] == pytest.approx([9, 1, 1, 1, 3, 3, 1, 3], rel=0.02)
    assert values("hu", mask[::-1]) == pytest.approx(values("hu", mask) * [1, 1, 1, 1, 1, 1, -1])


def test_measurements_are_in_the_pictures_own_pixels_whichever_way_round():
    mask = ellipse(900, 1200, (400, 200))
    pictures = [np.uint8(255) * mask, np.uint8(255) * ~mask]
    assert featfw.Extractor("geometry").transform(pictures)[:, 0].tolist() == [mask.sum()] * 2
    assert (
        featfw.Extractor("geometry").transform(featfw.find_regions(pictures[:1], tiles=700))[0, 0]
        == 700**2
    )


@given(MASKS, st.sampled_from(["u1", "u2", "f4"]), st.sampled_from([2, 200]), st.booleans())
def test_intensity_is_that_of_numpy_and_scipy(mask, dtype, spread, has_a_hot_pixel):
    picture = (np.random.default_rng(mask.sum()).random(mask.shape) ** 2 * spread).astype(dtype)
    if has_a_hot_pixel:
        picture[tuple(np.argwhere(mask)[0])] = 255 if dtype == "u1" else 65535
    inside = picture[mask].astype(float)
    lower, median, upper = np.percentile(inside, [25, 50, 75])
    shape = (stats.skew(inside), stats.kurtosis(inside)) if np.ptp(inside) else (0, 0)
    expected = inside.mean(), inside.std(), inside.min(), inside.max(), median, inside.sum()
    assert values("intensity", mask, picture) == pytest.approx(
        [*expected, lower, upper, *shape], rel=1e-5, abs=1e-5
    )


def test_intensity_measures_the_bands_that_are_chosen():
    picture, mask = noise().astype(">u2"), ellipse()
    means = picture[mask].mean(axis=0)
    assert values("intensity:bands=3/1", mask, picture)[[0, 10]] == pytest.approx(means[[2, 0]])
    assert values("intensity", mask, picture)[0] == pytest.approx(means.mean())
    assert values("intensity", mask, picture, bands=2)[0] == pytest.approx(means[1])
    with pytest.raises(OSError, match="no band 4"):
        values("intensity:bands=4", mask, picture)


def test_intensity_leaves_out_what_is_no_number():
    picture = np.array([[1, np.nan, 3, np.inf]], np.float32)
    assert featfw.describe(picture, "intensity")[:6].tolist() == [2, 1, 1, 3, 2, 4]
    assert not featfw.describe(picture[:, 1:2], "intensity").any()


@given(MASKS)
def test_hu_is_that_of_opencv(mask):
    expected = cv2.HuMoments(cv2.moments(mask.astype(np.uint8))).ravel()
    rounding = 1e-9 * max(1, expected[0]) ** 6
    assert values("hu", mask) == pytest.approx(expected, rel=1e-5, abs=rounding)
