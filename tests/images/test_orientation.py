"""Pictures that are stored on their side or mirrored."""

import pytest
from PIL import Image

from featfw.images.decode import load_pixels
from helpers import save
from image_files import PICTURE, STORED, distance


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("max_side", [0, 48])
def test_exif_orientation_gives_the_upright_picture(tmp_path, orientation, suffix, max_side):
    exif = Image.Exif()
    exif[274] = orientation
    path = save(tmp_path / f"a.{suffix}", STORED[orientation](PICTURE), exif=exif)
    assert distance(load_pixels(path, max_side), load_pixels(PICTURE, max_side)) < 4
    assert distance(load_pixels(Image.open(path), max_side), load_pixels(PICTURE, max_side)) < 4


def test_damaged_exif_does_not_make_a_photo_unreadable(tmp_path):
    path = save(tmp_path / "a.jpg", PICTURE, exif=b"Exif\0\0nonsense")
    assert distance(load_pixels(path), PICTURE) < 4
