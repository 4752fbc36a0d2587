"""Modes, profiles and transparency, against the pixels that a viewer would show."""

import numpy as np
import pytest
from PIL import Image, ImageCms

from featfw.images.decode import load_pixels
from helpers import as_color, noise, save
from image_files import PICTURE, distance, png, swapping_profile


@pytest.mark.parametrize(
    ("mode", "suffix"), [("L", "jpg"), ("P", "png"), ("1", "tif"), ("CMYK", "jpg")]
)
@pytest.mark.parametrize("max_side", [0, 40])
def test_other_modes_look_as_in_a_viewer(tmp_path, mode, suffix, max_side):
    picture = Image.fromarray(PICTURE).convert(mode)
    path = save(tmp_path / f"a.{suffix}", picture)
    assert (
        distance(
            load_pixels(path, max_side), load_pixels(np.asarray(picture.convert("RGB")), max_side)
        )
        < 4
    )


def test_an_embedded_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = swapping_profile()
    assert (
        distance(
            load_pixels(save(tmp_path / "a.png", PICTURE, icc_profile=swapped)), PICTURE[..., ::-1]
        )
        < 1
    )
    for harmless in (srgb, b"not a profile"):
        assert np.array_equal(
            load_pixels(save(tmp_path / "b.png", PICTURE, icc_profile=harmless)), PICTURE
        )


@pytest.mark.parametrize("max_side", [0, 30])
def test_hidden_pixels_never_count(tmp_path, max_side):
    alpha = np.uint8(255) * (noise(*PICTURE.shape[:2])[..., :1] > 128)
    expected = load_pixels(np.where(alpha, PICTURE, np.uint8(255)), max_side)
    for hidden in (0, 99):
        layered = np.dstack([np.where(alpha, PICTURE, np.uint8(hidden)), alpha])
        assert np.array_equal(load_pixels(save(tmp_path / "a.png", layered), max_side), expected)
        assert np.array_equal(load_pixels(layered, max_side), expected)


@pytest.mark.parametrize(
    ("depth", "color_type", "row", "chunks"),
    [
        (8, 3, b"\0\1", {"PLTE": b"\x09" * 3 + b"\x11" * 3, "tRNS": b"\0"}),
        (8, 4, b"\x09\0\x11\xff", {}),
        (8, 0, b"\x09\x11", {"tRNS": b"\0\x09"}),
        (4, 0, b"\x51", {"tRNS": b"\0\x05"}),
        (16, 0, b"\xe9\x10\x11\x11", {"tRNS": b"\xe9\x10"}),
        (16, 2, b"\xe9\x10" * 3 + b"\x11\x11" * 3, {"tRNS": b"\xe9\x10" * 3}),
    ],
)
def test_every_kind_of_png_transparency_becomes_white(tmp_path, depth, color_type, row, chunks):
    (tmp_path / "a.png").write_bytes(png(2, 1, depth, color_type, [row], **chunks))
    assert np.array_equal(load_pixels(tmp_path / "a.png"), as_color([[255, 17]]))
