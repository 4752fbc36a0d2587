"""A HEIC's thumbnail stands in for it only if it is large enough and shows the same picture."""

import struct

import numpy as np
import pytest
from PIL import Image

from featfw.images.decode import load_pixels
from image_files import PHOTO, STORED, distance, heic, reason, swapping_profile


def uses_thumbnail(content, max_side):
    reduced, from_photo = (
        load_pixels(content, max_side),
        load_pixels(load_pixels(content), max_side),
    )
    assert distance(reduced, from_photo) < 6
    return not np.array_equal(reduced, from_photo)


def test_a_thumbnail_is_used_up_to_half_its_size():
    content = heic(PHOTO, [128])
    assert [uses_thumbnail(content, side) for side in (32, 64, 65, 128)] == [1, 1, 0, 0]
    assert not uses_thumbnail(heic(PHOTO), 64)


@pytest.mark.parametrize("orientation", [3, 5, 6])
def test_a_thumbnail_is_turned_like_its_photo(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    content = heic(STORED[orientation](PHOTO), [128], exif=exif.tobytes())
    assert distance(load_pixels(content, 64), load_pixels(PHOTO, 64)) < 6


def test_a_thumbnail_has_its_photos_profile_and_transparency():
    layered = np.dstack([PHOTO, np.full(PHOTO.shape[:2], 255, np.uint8)])
    layered[:120, :, 3] = 0
    assert uses_thumbnail(heic(layered, [128]), 64)
    assert uses_thumbnail(heic(PHOTO, [128], icc_profile=swapping_profile()), 64)


def test_a_thumbnail_from_before_a_crop_is_passed_over():
    content = heic(PHOTO[:, :319], [128])  # An odd width makes the encoder write a crop.
    at = content.index(b"clap") + 4
    cropped = content[:at] + struct.pack(">I", 200) + content[at + 4 :]
    assert load_pixels(cropped).shape == (240, 200, 3)
    assert not uses_thumbnail(cropped, 64)


def test_the_thumbnail_of_a_truncated_file_is_passed_over():
    content = heic(PHOTO, [128])
    at = content.index(b"mdat") - 4
    claiming_more = content[:at] + struct.pack(">I", len(content)) + content[at + 4 :]
    assert not uses_thumbnail(claiming_more, 64)
    assert reason(content[: len(content) // 2], 64)
