"""Samples of more than 8 bits, which may fill only part of their range."""

import cv2
import numpy as np
import pytest
from PIL import Image

from featfw.images.decode import load_pixels
from helpers import as_color
from image_files import PHOTO, PICTURE, distance, encoded, png, reason, tiff

GREY = PHOTO[:48, :64, 0] // 2 + np.uint8(100)
COLOUR = PHOTO[:48, :64]


def deep_png(samples, bits=0, **chunks):
    channels = 1 if samples.ndim == 2 else samples.shape[2]
    rows = [row.astype(">u2").tobytes() for row in samples]
    if bits:
        chunks["sBIT"] = bytes([bits] * channels)
    return png(*samples.shape[1::-1], 16, {1: 0, 2: 4, 3: 2, 4: 6}[channels], rows, **chunks)


def deep_pnm(samples, bits=0):
    header = f"P{3 + samples.ndim} {samples.shape[1]} {samples.shape[0]} {2 ** (bits or 16) - 1}\n"
    return header.encode() + samples.astype("u1" if bits == 8 else ">u2").tobytes()


def deep_tiff(samples, bits=0, tag=281):
    return tiff(samples, extratags=[(tag, "H", 1, 2**bits - 1)] if bits else [])


WRITERS = {
    "png": deep_png,
    "pnm": deep_pnm,
    "tiff": deep_tiff,
    "tiff with SMaxSampleValue": lambda samples, bits=0: deep_tiff(samples, bits, 341),
}
every_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
grey_and_colour = pytest.mark.parametrize("pixels", [GREY, COLOUR], ids=["grey", "colour"])


def widened(pixels, bits):
    return np.round(pixels / 255 * (2**bits - 1)).astype(np.uint16)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
@pytest.mark.parametrize("max_side", [0, 20])
def test_16_bit_grey_is_scaled_not_clipped(tmp_path, suffix, max_side):
    grey = PICTURE[..., 0]
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), grey.astype(np.uint16) * 257)
    assert np.array_equal(
        load_pixels(tmp_path / f"a.{suffix}", max_side), load_pixels(grey, max_side)
    )


@every_writer
@grey_and_colour
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_samples_are_scaled_by_their_declared_depth(write, pixels, bits):
    assert np.array_equal(load_pixels(write(widened(pixels, bits), bits)), load_pixels(pixels))


@every_writer
@grey_and_colour
@pytest.mark.parametrize("bits", [8, 10, 12])
def test_a_narrow_depth_that_is_not_declared_is_named(write, pixels, bits):
    assert f"use only {bits} bits" in reason(write(widened(pixels, bits)))


@every_writer
@grey_and_colour
@pytest.mark.parametrize("divisor", [20, 255])
def test_a_picture_that_is_truly_dark_stays_dark(write, pixels, divisor):
    dark = pixels // divisor
    assert np.array_equal(load_pixels(write(widened(dark, 16))), load_pixels(dark))


@grey_and_colour
@pytest.mark.parametrize(("bits", "divisor"), [(10, 1), (12, 1), (12, 5), (14, 5)])
def test_png_samples_that_are_scaled_up_are_not_scaled_again(pixels, bits, divisor):
    samples = widened(pixels // divisor, bits) << (16 - bits)
    assert distance(load_pixels(deep_png(samples, bits)), load_pixels(pixels // divisor)) < 1


@grey_and_colour
@pytest.mark.parametrize("opaque", [4095, 65535])
def test_narrow_samples_keep_their_transparency(pixels, opaque):
    alpha = np.full(GREY.shape, opaque, np.uint16)
    alpha[:10] = 0
    expected = load_pixels(pixels).copy()
    expected[:10] = 255
    content = deep_png(np.dstack([widened(pixels, 12), alpha]), 12)
    assert np.array_equal(load_pixels(content), expected)


@pytest.mark.parametrize("noted", [255, 30_000])
def test_a_maximum_that_is_not_a_depth_changes_nothing(noted):
    content = tiff(widened(GREY // 3, 16), extratags=[(281, "H", 1, noted)])
    assert np.array_equal(load_pixels(content), as_color(GREY // 3))


@pytest.mark.parametrize("bits", [8, 16])
def test_32_bit_integers_that_hold_a_narrower_picture_are_read(bits):
    samples = widened(GREY, bits).astype(np.int32)
    picture = Image.fromarray(samples)
    lzw = encoded(picture, "TIFF", compression="tiff_lzw")
    for image in (picture, lzw, tiff(samples), tiff(samples.astype(np.uint32))):
        assert np.array_equal(load_pixels(image), as_color(GREY))


def test_a_pil_image_that_would_be_nearly_black_is_refused():
    with pytest.raises(ValueError, match="nearly black"):
        load_pixels(Image.fromarray(widened(GREY, 12)))
