"""Files and arrays as users have them, each against the pixels that a viewer would show."""

import io
import os
import socket
import struct
import subprocess
import sys
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageFile

import featfw
from featfw.images.decode import has_image_header, load_pixels
from helpers import FIXTURES, as_color, drawings, noise, save

PICTURE = drawings()[0]


def distance(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def png(width, height, depth, color_type, rows, **chunks):
    def chunk(name, body):
        return (
            struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, 0))
    extra = b"".join(chunk(name.encode(), body) for name, body in chunks.items())
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + extra + pixels + chunk(b"IEND", b"")


STORED = {
    1: lambda p: p,
    2: np.fliplr,
    3: lambda p: np.rot90(p, 2),
    4: np.flipud,
    5: lambda p: p.swapaxes(0, 1),
    6: np.rot90,
    7: lambda p: np.rot90(p, 2).swapaxes(0, 1),
    8: lambda p: np.rot90(p, -1),
}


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


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "avif", "tiff", "bmp", "gif", "ppm"])
def test_every_format_is_read_whatever_its_name(tmp_path, suffix):
    path = save(tmp_path / f"a.{suffix}", PICTURE).rename(tmp_path / "b.JFIF")
    assert distance(load_pixels(path), PICTURE) < 4


def test_heic_is_read():
    assert (
        distance(
            load_pixels(FIXTURES / "shapes.heic"),
            load_pixels(FIXTURES / "mpeg7/shapes-200x150.png"),
        )
        < 9
    )


@pytest.mark.parametrize("suffix", ["gif", "png", "tiff", "webp"])
def test_the_first_frame_is_read(tmp_path, suffix):
    later = [Image.fromarray(255 - PICTURE)]
    path = save(tmp_path / f"a.{suffix}", PICTURE, save_all=True, append_images=later)
    assert distance(load_pixels(path), PICTURE) < 4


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


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
@pytest.mark.parametrize("max_side", [0, 20])
def test_16_bit_grey_is_scaled_not_clipped(tmp_path, suffix, max_side):
    grey = PICTURE[..., 0]
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), grey.astype(np.uint16) * 257)
    assert np.array_equal(
        load_pixels(tmp_path / f"a.{suffix}", max_side), load_pixels(grey, max_side)
    )


def test_an_embedded_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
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
        (16, 0, b"\x09\x10\x11\x11", {"tRNS": b"\x09\x10"}),
        (16, 2, b"\x09\x10" * 3 + b"\x11\x11" * 3, {"tRNS": b"\x09\x10" * 3}),
    ],
)
def test_every_kind_of_png_transparency_becomes_white(tmp_path, depth, color_type, row, chunks):
    (tmp_path / "a.png").write_bytes(png(2, 1, depth, color_type, [row], **chunks))
    assert np.array_equal(load_pixels(tmp_path / "a.png"), as_color([[255, 17]]))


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


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "bmp", "gif", "avif"])
@pytest.mark.parametrize("max_side", [0, 20])
@pytest.mark.parametrize("lenient", [False, True])
def test_a_truncated_file_is_unreadable(tmp_path, monkeypatch, suffix, max_side, lenient):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", lenient)
    path = save(tmp_path / f"a.{suffix}", PICTURE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(featfw.UnreadableImageError, match=rf"a\.{suffix}"):
        load_pixels(path, max_side)


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.jpg", b"", "empty"),
        ("a.jpg", b"<html>", "not a JPEG"),
        ("a.jpg", b"\xff\x0a1234", "JPEG XL"),
        ("a.jxl", b"1", "JPEG XL"),
        ("a.NEF", b"1", "camera raw"),
        ("a.jpg", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a JPEG"),
    ],
)
def test_the_reason_is_named(tmp_path, name, content, reason):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(featfw.UnreadableImageError, match=reason):
        featfw.describe(tmp_path / name, "cld")


@pytest.mark.parametrize(
    "wrong",
    [
        None,
        noise() / 255,
        noise() > 9,
        noise().transpose(2, 0, 1),
        noise()[:0],
        noise()[0, 0],
        [[1]],
    ],
)
def test_a_wrong_array_is_told_what_is_accepted(wrong):
    with pytest.raises((TypeError, ValueError), match="uint8 array of shape"):
        featfw.describe(wrong, "cld")
    with pytest.raises((TypeError, ValueError), match="uint8 array of shape"):
        featfw.Image(wrong)


def test_an_image_converts_grey_and_transparent_arrays():
    grey = PICTURE[..., 0]
    assert np.array_equal(featfw.Image(grey).planes, [grey] * 3)
    assert np.array_equal(featfw.Image(grey[..., None]).planes, [grey] * 3)
    layered = np.dstack([PICTURE, np.full_like(grey, 255)])
    layered[0, :, 3] = 0
    planes = featfw.Image(layered).planes
    assert (planes[:, 0] == 255).all()
    assert np.array_equal(planes[:, 1:], PICTURE[1:].transpose(2, 0, 1))


@pytest.mark.parametrize("size", [(0, 5), (5, -1), (2.5, 5), (8.0, 8), ("8", 8)])
@pytest.mark.parametrize("method", ["resized", "resized_grey"])
def test_a_size_is_two_positive_integers(method, size):
    resize = getattr(featfw.Image(PICTURE), method)
    resize(np.int64(8), 8)
    with pytest.raises(ValueError, match="two integers from 1 up"):
        resize(*size)


def test_describe_uses_every_pixel_and_leaves_the_array_writable():
    pixels = noise(600, 700)
    assert not np.array_equal(
        featfw.describe(pixels, "lbp"), featfw.Extractor("lbp").transform([pixels])[0]
    )
    assert np.array_equal(
        featfw.describe(pixels, "lbp"), featfw.Extractor("lbp", max_side=0).transform([pixels])[0]
    )
    assert pixels.flags.writeable


@pytest.mark.parametrize("size", [(96, 72), (64, 48), (50, 31), (192, 100), (300, 200)])
def test_resizing_agrees_with_opencv(size):
    method = cv2.INTER_LINEAR if size[0] > 192 else cv2.INTER_AREA
    expected = cv2.resize(PICTURE, size, interpolation=method)
    assert np.abs(featfw.Image(PICTURE).resized(*size).pixels.astype(int) - expected).max() <= 1


def test_a_view_is_computed_once_and_cannot_be_changed():
    image = featfw.Image(PICTURE)
    assert image.resized(20, 10).grey is image.resized(20, 10).grey
    with pytest.raises(ValueError, match="read-only"):
        image.planes[0] = 0


def test_noise_hits_the_stated_share_of_pixels_and_blur_smooths_it():
    flat = as_color(np.full((300, 300), 100))
    noisy = featfw.Degradation(0.1).apply(flat, np.random.default_rng(0))
    assert [np.mean(noisy == 0), np.mean(noisy == 255)] == pytest.approx([0.05, 0.05], abs=0.005)
    assert featfw.Degradation(0.1, 1).apply(flat, np.random.default_rng(0)).std() < noisy.std() / 3


def test_the_sample_photos_are_read_or_refused_with_a_reason(shared):
    folders = shared / "data" / "formats", shared / "data" / "large"
    assert [p.path.rpartition("/")[2] for p in featfw.predict(folders) if p.error] == [
        "testorig12.jpg"
    ]
    upright, *others = (
        load_pixels(path, 256) for path in sorted(folders[0].glob("orientation/*.jpg"))
    )
    assert max(distance(upright, other) for other in others) < 4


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
    paths = [path for path in sound_files if not (limited and path.suffix == ".webp")]
    expected = [load_pixels(path, max_side) for path in paths]
    monkeypatch.setattr(*setting)
    for path, pixels in zip(paths, expected, strict=True):
        assert np.array_equal(load_pixels(path, max_side), pixels), path.name


def test_pillows_settings_stay_the_users_while_a_file_is_decoded(tmp_path, monkeypatch):
    def settings():
        return Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, ImageFile.MAXBLOCK

    path, seen, load = save(tmp_path / "a.jpg", PICTURE), set(), ImageFile.ImageFile.load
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


def test_a_heic_is_reduced_from_the_photo_and_not_from_its_thumbnail(tmp_path):
    photo = pillow_heif.from_pillow(Image.fromarray(PICTURE))
    photo.info["thumbnails"] = [96]
    photo.save(tmp_path / "a.heic")
    whole = load_pixels(tmp_path / "a.heic")
    assert np.array_equal(load_pixels(tmp_path / "a.heic", 48), load_pixels(whole, 48))


class SlowStream(io.BytesIO):
    """Lets other threads run before every read, as a disk does."""

    def read(self, count=-1):
        time.sleep(0.001)
        return super().read(count)


@pytest.mark.parametrize("sharing", ["one picture", "one stream"])
def test_threads_can_share_lazy_pictures(tmp_path, sharing):
    pixels = noise(300, 300)
    stream = SlowStream(save(tmp_path / "a.png", pixels).read_bytes())
    pictures = [Image.open(stream) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        loaded = pool.map(load_pixels, pictures if sharing == "one stream" else pictures[:1] * 4)
        assert all(np.array_equal(result, pixels) for result in loaded)


def test_lazy_pictures_give_the_same_features_on_any_number_of_threads(scenes):
    def features(jobs):
        pictures = [Image.open(path) for path in sorted(scenes.glob("*/*"))[::4]]
        return featfw.Extractor("bof:words=4,spm:words=4", n_jobs=jobs).fit_transform(pictures)

    assert np.array_equal(features(2), features(1))


def test_a_lazy_picture_that_cannot_be_loaded_is_unreadable(tmp_path):
    path = save(tmp_path / "a.jpg", PICTURE)
    with Image.open(path) as closed:
        pass
    with pytest.raises(featfw.UnreadableImageError, match="was closed"):
        featfw.describe(closed, "cld")
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(featfw.UnreadableImageError, match=r"a\.jpg: .*truncated"):
        featfw.Extractor("cld").transform([Image.open(path)])


@pytest.mark.parametrize(("name", "mode"), [("a.jpg", "RGB"), ("a.png", "P")])
def test_the_users_picture_is_left_as_it_is(tmp_path, name, mode):
    path = save(tmp_path / name, Image.fromarray(PICTURE).convert(mode))
    given, untouched = Image.open(path), Image.open(path)
    for picture in (given, untouched):
        picture.load()
        picture.info["transparency"] = picture.getpixel((0, 0))
    load_pixels(given, 20)
    assert given == untouched
    assert given.getpalette("RGBA") == untouched.getpalette("RGBA")


@pytest.mark.parametrize("kind", ["pipe", "socket", "device"])
def test_a_link_to_a_special_file_is_refused_without_being_opened(tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)  # The path of a socket must be short.
    os.mkfifo("pipe")
    with socket.socket(socket.AF_UNIX) as unused:
        unused.bind("socket")
    (tmp_path / "a.jpg").symlink_to(os.devnull if kind == "device" else kind)
    with pytest.raises(featfw.UnreadableImageError, match=f"it is a {kind}, not a file"):
        load_pixels("a.jpg")
    assert not has_image_header("a.jpg")
