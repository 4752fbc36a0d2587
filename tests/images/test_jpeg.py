"""JPEGs that end badly: read if their picture is there, and refused if it is not."""

import io
import itertools
import random

import numpy as np
import pytest
from PIL import Image, ImageFile

from featfw.images.decode import load_pixels
from helpers import as_color
from image_files import PHOTO, PICTURE, distance, encoded, reason

END = b"\xff\xd9"
KINDS = {
    "baseline": ("RGB", {}),
    "optimised": ("RGB", {"optimize": True, "subsampling": 0}),
    "progressive": ("RGB", {"progressive": True}),
    "restarts": ("RGB", {"restart_marker_blocks": 3}),
    "progressive with restarts": ("RGB", {"progressive": True, "restart_marker_rows": 1}),
    "grey": ("L", {}),
    "cmyk": ("CMYK", {}),
    "with a thumbnail": ("RGB", {"comment": encoded(PICTURE, "JPEG")}),
}
TRAILERS = {
    "nothing": b"",
    "random": b"phone data" + random.Random(0).randbytes(50_000),
    "zeros": bytes(50_000),
    "text": b"Image_UTC_Data1500000000000SEFHSEFT",
    "video": b"\0\0\0\x18ftypmp42" + random.Random(1).randbytes(50_000),
    "second picture": encoded(PICTURE, "JPEG"),
}
every_kind = pytest.mark.parametrize("kind", KINDS)
every_scale = pytest.mark.parametrize("max_side", [0, 150, 40])


def jpeg(kind, pixels=PHOTO):
    mode, options = KINDS[kind]
    return encoded(Image.fromarray(pixels).convert(mode), "JPEG", quality=90, **options)


@every_kind
def test_a_sound_file_gives_pillows_pixels(kind):
    expected = Image.open(io.BytesIO(jpeg(kind))).convert("RGB")
    assert np.array_equal(load_pixels(jpeg(kind)), expected)


@every_kind
@every_scale
def test_a_whole_picture_is_read_whatever_follows_it(kind, max_side):
    whole = jpeg(kind)
    for (name, trailer), end in itertools.product(TRAILERS.items(), [b"", END[:1], END]):
        pixels = load_pixels(whole[:-2] + end + trailer, max_side)
        assert np.array_equal(pixels, load_pixels(whole, max_side)), (name, end)


@every_kind
@every_scale
@pytest.mark.parametrize("end", [b"", END])
def test_the_last_few_bytes_may_be_missing(kind, max_side, end):
    whole = jpeg(kind)
    for lost in (3, 20, 150):
        assert (
            distance(load_pixels(whole[:-lost] + end, max_side), load_pixels(whole, max_side)) < 3
        )


@every_kind
@every_scale
def test_a_file_that_lacks_much_of_its_picture_is_refused(kind, max_side):
    whole = jpeg(kind)
    start = whole.index(b"\xff\xda", len(KINDS[kind][1].get("comment", b"")) + 10)
    shares = (0.02, 0.33, 0.5) if "progressive" in kind else (0.02, 0.33, 0.5, 0.85)
    for share, trailer in itertools.product(shares, TRAILERS.values()):
        cut = whole[: start + int(share * (len(whole) - start))]
        for ending in (trailer, END + trailer, trailer + END):
            assert "damaged" in reason(cut + ending, max_side)


def test_a_file_that_ends_at_a_restart_marker_is_refused():
    whole = jpeg("restarts")
    at = whole.index(b"\xff\xd3", len(whole) // 2)
    for cut in (at, at + 2):
        assert "missing" in reason(whole[:cut] + END)


@every_kind
@every_scale
@pytest.mark.parametrize("rows", [120, 240])
def test_a_flat_grey_lower_part_is_not_damage(kind, max_side, rows):
    pixels = PHOTO.copy()
    pixels[-rows:] = 128
    whole = jpeg(kind, pixels)
    for content in (whole, whole[:-2]):
        assert (
            distance(
                load_pixels(content, max_side)[-8:],
                as_color(128 + 0 * load_pixels(whole, max_side)[-8:, :, 0]),
            )
            < 1
        )


@every_scale
def test_an_mpo_is_judged_by_its_first_picture(max_side):
    whole = encoded(PHOTO, "MPO", save_all=True, append_images=[Image.fromarray(255 - PHOTO)])
    second = whole.index(END + b"\xff\xd8") + 2
    for content in (whole[:-3000], whole[: second - 2], whole[: second - 2] + whole[second:]):
        assert np.array_equal(load_pixels(content, max_side), load_pixels(whole, max_side))
    assert "missing" in reason(whole[: second // 2] + END + whole[second:], max_side)


def test_missing_data_is_found_even_if_pillow_is_told_to_forgive_it(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert "missing" in reason(jpeg("baseline")[:5000] + END)
