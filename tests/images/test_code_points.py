"""AVIF, HEIC and PNG whose colour space is named by numbers, and not by a profile."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from featfw.images.decode import load_pixels
from helpers import as_color, noise
from image_files import chunk, distance, encoded, heic, png, swapping_profile

# These take linear sRGB to other primaries. The second is from ITU-R BT.2087.
MATRICES = {
    1: np.eye(3),
    9: np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]),
    12: np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]),
}
SPACES = {
    "Display P3": (12, 13),
    "BT.2020": (9, 14),
    "PQ": (9, 16),
    "P3 with PQ": (12, 16),
    "HLG": (9, 18),
}
SMOOTH = np.asarray(Image.fromarray(noise(3, 4)).resize((128, 96), Image.Resampling.BICUBIC))


def signal(pixels, primaries, transfer, gain=1):
    """Return sRGB pixels in another space. In HDR, white is `gain` times 203 cd/m²."""
    v = pixels / 255
    light = (
        gain
        * np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4)
        @ MATRICES[primaries].T
    )
    if transfer == 16:
        y = (light * 0.0203) ** 0.1593017578125
        coded = ((0.8359375 + 18.8515625 * y) / (1 + 18.6875 * y)) ** 78.84375
    elif transfer == 18:
        luminance = np.maximum(0.203 * light @ [0.2627, 0.6780, 0.0593], 1e-9)[..., None]
        scene = 0.203 * light * luminance ** (1 / 1.2 - 1)
        upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        coded = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    else:
        coded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.round(255 * coded.clip(0, 1)).astype(np.uint8)


def tagged(kind, pixels, primaries, transfer):
    if kind == "HEIC":
        return heic(
            pixels,
            [64],
            color_primaries=primaries,
            transfer_characteristics=transfer,
            matrix_coefficients=6,
            full_range_flag=1,
        )
    if kind == "PNG":
        content = encoded(pixels, "PNG")
        return content[:33] + chunk(b"cICP", bytes([primaries, transfer, 0, 1])) + content[33:]
    content = encoded(pixels, "AVIF", quality=95, speed=10, subsampling="4:4:4")
    at = content.index(b"colrnclx") + 8
    return content[:at] + struct.pack(">HH", primaries, transfer) + content[at + 4 :]


@pytest.mark.parametrize("kind", ["AVIF", "HEIC", "PNG"])
@pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
@pytest.mark.parametrize("max_side", [0, 48])
def test_the_picture_looks_as_on_an_ordinary_screen(kind, space, max_side):
    stored, expected = signal(SMOOTH, *space), load_pixels(SMOOTH, max_side)
    error = distance(load_pixels(tagged(kind, stored, *space), max_side), expected)
    assert error < min(5, distance(load_pixels(stored, max_side), expected) / 2)


@pytest.mark.parametrize("transfer", [16, 18])
def test_the_white_of_paper_is_white(transfer):
    stored = signal(np.full((8, 8, 3), 255), 9, transfer)
    assert load_pixels(tagged("PNG", stored, 9, transfer)).min() >= 252


def test_highlights_keep_their_order_and_leave_the_middle_tones_alone():
    stored = np.hstack([signal(np.full((1, 1, 3), 255), 9, 16, g) for g in (0.216, 1, 2, 5)])
    middle, paper, bright, brightest = load_pixels(tagged("PNG", stored, 9, 16))[0, :, 0].tolist()
    assert abs(middle - 128) <= 2
    assert 230 < paper < bright < brightest == 255


def test_transparency_in_hdr_goes_on_an_ordinary_white():
    layered = np.array([[[0, 0, 0, 128], [255, 255, 255, 0], [148, 148, 148, 255]]], np.uint8)
    assert distance(load_pixels(tagged("PNG", layered, 9, 16)), as_color([[127, 255, 255]])) < 1


@pytest.mark.parametrize("space", [(1, 13), (1, 1), (2, 2), (6, 6)])
def test_the_code_points_of_ordinary_pictures_change_nothing(space):
    assert np.array_equal(load_pixels(tagged("PNG", SMOOTH, *space)), SMOOTH)


def test_a_pngs_code_points_prevail_over_its_profile_unless_they_say_nothing():
    profile, row = b"x\0\0" + zlib.compress(swapping_profile()), [bytes([200, 128, 10])]
    known, unspecified = (
        load_pixels(png(1, 1, 8, 2, row, cICP=bytes(points), iCCP=profile))[0, 0]
        for points in ([1, 13, 0, 1], [2, 2, 0, 1])
    )
    assert known.tolist() == [200, 128, 10]
    assert unspecified.tolist() == load_pixels(png(1, 1, 8, 2, row, iCCP=profile))[0, 0].tolist()
    assert distance(known, unspecified) > 50


@pytest.mark.parametrize("depth", [8, 16])
@pytest.mark.parametrize(("color_type", "channels"), [(0, 1), (2, 3)])
def test_a_narrow_range_is_expanded(depth, color_type, channels):
    row = np.repeat([4, 16, 126, 235, 250], channels) << (depth - 8)
    rows = [row.astype(f">u{depth // 8}").tobytes()]
    content = png(5, 1, depth, color_type, rows, cICP=bytes([1, 13, 0, 0]))
    assert load_pixels(content)[0, :, 0].tolist() == [0, 0, 128, 255, 255]
