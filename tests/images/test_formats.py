"""What a file is taken for, by its content and in spite of its name."""

import io
import os
import socket
import tracemalloc

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFile

import featfw
from featfw.images.decode import has_image_header, load_pixels
from featfw.images.formats import IMAGE_SUFFIXES, OTHER_MEDIA
from helpers import FIXTURES, noise, save
from image_files import PICTURE, distance, encoded, heic, reason, tiff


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
        ("a.jpg", b"some words", "not a JPEG"),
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


def test_the_sample_photos_are_read_or_refused_with_a_reason(shared):
    folders = shared / "data" / "formats", shared / "data" / "large"
    assert [p.path.rpartition("/")[2] for p in featfw.predict(folders) if p.error] == [
        "testorig12.jpg"
    ]
    upright, *others = (
        load_pixels(path, 256) for path in sorted(folders[0].glob("orientation/*.jpg"))
    )
    assert max(distance(upright, other) for other in others) < 4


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


@pytest.mark.parametrize("name", ["a.dng", "a.CR2", "a.raw", "a.jxl", "a.psd", "a.mp4"])
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_a_photo_named_as_something_else_is_read(tmp_path, name, kind):
    (tmp_path / name).write_bytes(encoded(PICTURE, kind))
    assert distance(load_pixels(tmp_path / name), PICTURE) < 4


def raw_file(layout):
    """Return a small RGB preview followed by a sensor's data, laid out as some maker does."""
    sensor = noise(200, 300)[..., 0].astype(np.uint16) * 257
    with tifffile.TiffWriter(stream := io.BytesIO()) as writer:
        if layout == "dng":
            writer.write(PICTURE, extratags=[(50706, "B", 4, (1, 4, 0, 0))])
        elif layout == "unmarked sensor":
            writer.write(PICTURE, subfiletype=1, subifds=1)
            writer.write(sensor)
        elif layout == "marked next page":
            writer.write(PICTURE, subfiletype=1)
            writer.write(sensor)
        else:
            writer.write(PICTURE, subifds=1 if layout == "sub-page" else None)
            writer.write(sensor, photometric="cfa")
    return stream.getvalue()


@pytest.mark.parametrize("name", ["a.tif", "a.jpg", "a.rare"])
@pytest.mark.parametrize(
    "layout", ["dng", "unmarked sensor", "marked next page", "sub-page", "next page"]
)
def test_a_raw_file_is_never_read_as_its_preview(tmp_path, name, layout):
    (tmp_path / name).write_bytes(raw_file(layout))
    assert "raw" in reason(tmp_path / name)
    assert has_image_header(tmp_path / name)


@pytest.mark.parametrize("name", ["a.nef", "a.FFF"])
def test_a_raw_suffix_decides_if_the_content_looks_like_any_tiff(tmp_path, name):
    (tmp_path / name).write_bytes(tiff(PICTURE))
    assert "camera raw" in reason(tmp_path / name)
    with (tmp_path / name).open("rb") as file:
        assert "camera raw" in reason(file)


@pytest.mark.parametrize("name", ["a.jpg", "a.dng"])
@pytest.mark.parametrize(
    ("start", "words"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:", "Git LFS pointer"),
        (b"\0\0\0\x18ftypmp42", "video"),
        (b"\0\0\0\x14ftypqt  ", "video"),
        (b"RIFF\1\2\3\4AVI LIST", "video"),
        (b"\x1a\x45\xdf\xa3", "video"),
        ((bytes(4) + b"G" + bytes(187)) * 3, "video"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\n<!DOCTYPE html>", "HTML"),
        (b'<?xml version="1.0"?>\n<HTML>', "HTML"),
        (b"II*\0\x10\0\0\0CR\2\0", "camera raw"),
        (b"\0\0\0\x18ftypcrx ", "camera raw"),
        (b"FUJIFILMCCD-RAW ", "camera raw"),
        (b"IIRO\x08\0\0\0", "camera raw"),
    ],
)
def test_what_is_not_a_photo_is_named(tmp_path, name, start, words):
    (tmp_path / name).write_bytes(start + bytes(100))
    assert words in reason(tmp_path / name)


def test_a_large_video_is_refused_without_being_read(tmp_path):
    with (tmp_path / "a.mp4").open("wb") as file:
        file.write(b"\0\0\0\x18ftypisom")
        file.truncate(2**28)
    tracemalloc.start()
    try:
        assert "video" in reason(tmp_path / "a.mp4")
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()


def test_no_suffix_is_both_a_photos_and_another_mediums():
    assert not IMAGE_SUFFIXES & OTHER_MEDIA.keys()


@pytest.mark.parametrize("kind", ["AVIF", "HEIC"])
def test_only_its_container_turns_an_avif_or_a_heic(kind):
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:Description tiff:Orientation="1"/></x:xmpmeta>'
    pixels = np.zeros((16, 32, 3), np.uint8)
    content = encoded(pixels, kind, xmp=xmp) if kind == "AVIF" else heic(pixels, xmp=xmp)
    assert b'Orientation="1"' in content
    assert load_pixels(content.replace(b'Orientation="1"', b'Orientation="6"')).shape == (16, 32, 3)
