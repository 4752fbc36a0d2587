"""featfw's own limit on size, and its independence of the settings of the user's Pillow."""

import subprocess
import sys

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageFile

import featfw
from featfw.images.decode import load_pixels
from helpers import FIXTURES, as_color, save
from image_files import PICTURE, distance, encoded, png, reason

LIMITED_BY_PILLOW = "a.webp", "black.webp", "turned.tif", "palette.tif"


def test_a_200_megapixel_jpeg_is_read_and_pillows_own_limit_is_left_alone(tmp_path):
    limit = Image.MAX_IMAGE_PIXELS
    path = save(tmp_path / "a.jpg", Image.new("L", (16320, 12240), 90))
    assert np.array_equal(load_pixels(path, 256), as_color(np.full((192, 256), 90)))
    assert limit == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize("side", [16001, 60000])
def test_over_256_megapixels_is_refused_from_the_header(tmp_path, side):
    (tmp_path / "a.png").write_bytes(png(side, side, 8, 0, [b""]))
    with pytest.raises(featfw.UnreadableImageError, match="limit of 256 megapixels"):
        load_pixels(tmp_path / "a.png", 256)


@pytest.fixture
def sound_files(tmp_path):
    """Every format, a TIFF that is stored on its side, and pictures that end in black."""
    suffixes = "jpg", "png", "webp", "avif", "tif", "bmp", "gif", "ppm"
    exif = Image.Exif()
    exif[274] = 6
    return [
        FIXTURES / "shapes.heic",
        *(save(tmp_path / f"a.{suffix}", PICTURE) for suffix in suffixes),
        *(save(tmp_path / f"black.{suffix}", 0 * PICTURE) for suffix in suffixes),
        save(tmp_path / "turned.tif", PICTURE, exif=exif, compression="tiff_lzw"),
        save(tmp_path / "palette.tif", Image.fromarray(PICTURE).convert("P")),
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("max_side", [0, 20])
@pytest.mark.parametrize(
    "setting", [(Image, "MAX_IMAGE_PIXELS", 100), (ImageFile, "LOAD_TRUNCATED_IMAGES", True)]
)
def test_pillows_settings_change_no_pixel(sound_files, monkeypatch, setting, max_side):
    limited = setting[1] == "MAX_IMAGE_PIXELS"
    paths = [path for path in sound_files if not (limited and path.name in LIMITED_BY_PILLOW)]
    expected = [load_pixels(path, max_side) for path in paths]
    monkeypatch.setattr(*setting)
    for path, pixels in zip(paths, expected, strict=True):
        assert np.array_equal(load_pixels(path, max_side), pixels), path.name


def test_pillows_settings_stay_the_users_while_a_file_is_decoded(tmp_path, monkeypatch):
    def settings():
        return Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, ImageFile.MAXBLOCK

    path, seen, load = save(tmp_path / "a.bmp", PICTURE), set(), ImageFile.ImageFile.load
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda p: seen.add(settings()) or load(p))
    featfw.Extractor("cld").transform([path])
    assert seen == {settings()}


def test_bad_image_data_is_unreadable_even_if_pillow_is_told_to_forgive_it(tmp_path, monkeypatch):
    content = png(2, 2, 8, 0, [b"\1\2" + b"\x09\3\4"])  # Its second row has an unknown filter.
    (tmp_path / "a.png").write_bytes(content)
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    with pytest.raises(featfw.UnreadableImageError, match="damaged"):
        load_pixels(tmp_path / "a.png")


def test_reading_heic_does_not_teach_the_users_pillow_to_open_it():
    program = (
        "import sys, PIL.Image; from featfw.images.decode import load_pixels; "
        "load_pixels(sys.argv[1]); PIL.Image.open(sys.argv[1])"
    )
    words = [sys.executable, "-c", program, FIXTURES / "shapes.heic"]
    assert "UnidentifiedImageError" in subprocess.run(words, capture_output=True, text=True).stderr


def test_pillows_limit_is_named_where_it_applies(monkeypatch):
    content = encoded(PICTURE, "WEBP")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert "MAX_IMAGE_PIXELS" in reason(content)


@pytest.mark.parametrize("bits", [8, 10])
def test_an_avif_over_pillows_limit_is_read(monkeypatch, bits):
    samples = PICTURE if bits == 8 else PICTURE.astype(np.uint16) * 4
    content = imagecodecs.avif_encode(samples, level=90, bitspersample=bits)
    expected = load_pixels(content)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert distance(load_pixels(content), expected) < 1


@pytest.mark.parametrize("content", [b"P2 2 1 255 7 9", b"P5 2 1 255\n\7\x09"])
def test_a_ppm_must_be_whole_even_if_pillow_is_told_to_forgive_it(monkeypatch, content):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert load_pixels(content)[0, :, 0].tolist() == [7, 9]
    assert reason(content[:-1])
