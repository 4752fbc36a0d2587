"""Laying one thumbnail on another, and measuring how well they then agree."""

import numpy as np
import pytest
from PIL import Image, ImageFilter

from copy_pictures import scene
from featfw.support.kernels import bounds_checks
from featfw_plugins.copy_detectors.near.alignment import align
from featfw_plugins.copy_detectors.near.warp import IDENTITY

SIDE = 64


def thumbnail(seed, box=(0, 0, 1, 1), side=SIDE):
    picture = scene(seed).convert("L")
    part = tuple(np.multiply(box, picture.size * 2))
    reduced = picture.resize((side, side), Image.Resampling.BICUBIC, part)
    return np.array(reduced.filter(ImageFilter.GaussianBlur(0.8)))


def aligned(first, second, guess=IDENTITY):
    return align(first[None], second[None], np.array([guess], np.float32))[0]


@pytest.mark.parametrize("crop_comes_first", [True, False])
def test_a_rough_guess_is_refined_to_the_transform_of_a_crop(crop_comes_first):
    crop, whole = thumbnail(0, (0.1, 0.05, 0.9, 0.85)), thumbnail(0)
    if crop_comes_first:
        truth, pair, covered = [[0.8, 0, 0.1], [0, 0.8, 0.05]], (crop, whole), [1, 0.64]
    else:
        truth, pair, covered = [[1.25, 0, -0.125], [0, 1.25, -0.0625]], (whole, crop), [0.64, 1]
    found = aligned(*pair, np.add(truth, [[0.01, 0, 0.01], [0, -0.01, 0.015]]))
    assert found["transform"] == pytest.approx(np.array(truth), abs=0.003)
    assert found["covered"] == pytest.approx(covered, abs=0.01)
    assert found["score"] > 0.95
    assert found["change"] == 0


def test_another_tone_curve_is_no_change():
    picture = thumbnail(1)
    found = aligned(np.uint8(255 * (picture / 255) ** 0.6), picture)
    assert found["score"] > 0.95
    assert found["change"] == 0


@pytest.mark.parametrize(
    ("place", "is_caption"), [(np.s_[44:52, 6:58], True), (np.s_[20:42, 20:42], False)]
)
def test_only_a_low_and_long_change_counts_as_a_caption(place, is_caption):
    changed = thumbnail(2)
    changed[place] = np.random.default_rng(0).choice([0, 255], changed[place].shape)
    found = aligned(changed, thumbnail(2))
    assert found["change"] > 0.1
    assert found["change_beside_captions"] == (0 if is_caption else found["change"])


def test_unrelated_and_flat_pictures_score_nothing():
    flat = np.full((SIDE, SIDE), 128, np.uint8)
    assert aligned(thumbnail(3), thumbnail(4))["score"] == aligned(flat, flat)["score"] == 0


def test_a_pair_does_not_depend_on_the_others_in_its_batch():
    firsts = np.array([thumbnail(seed, (0, 0, 0.99, 0.98)) for seed in range(4)])
    seconds = np.array([thumbnail(seed) for seed in (0, 9, 2, 3)])
    together = align(firsts, seconds, np.tile(IDENTITY, (4, 1, 1)))
    assert list(together["score"] > 0) == [True, False, True, True]
    assert together.tobytes() == b"".join(
        a.tobytes() for a in map(aligned, firsts, seconds, strict=True)
    )


@pytest.mark.slow
@pytest.mark.parametrize("side", [48, 64])
def test_a_turned_picture_is_aligned_within_bounds(side):
    picture = thumbnail(5, side=side)
    with bounds_checks():
        found = aligned(picture, np.rot90(picture), [[0, 1, 0], [-1, 0, 1]])
    assert found["score"] > 0.95
