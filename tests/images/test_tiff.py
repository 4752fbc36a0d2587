"""Every variety of TIFF gives the right picture, or a reason that names the variety."""

import io
import itertools

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from featfw.images.decode import load_pixels
from image_files import PHOTO, STORED, distance, reason, swapping_profile, tiff

COLOUR = PHOTO[::12, ::9]
ALPHA = np.broadcast_to(np.linspace(0, 1, COLOUR.shape[1]).round(1), COLOUR.shape[:2])[..., None]
TYPES = "u1", "u2", "u4", "u8", "i1", "i2", "i4", "f2", "f4", "f8"
MODELS = "minisblack", "miniswhite", "rgb", "separated"
EXTRAS = (), ("unassalpha",), ("assocalpha",), ("unspecified",), ("unspecified", "unassalpha")


def variety(kind, model, extras, planar, **options):
    """Return a TIFF, and the picture that it should give."""
    light = (COLOUR if model in ("rgb", "separated") else COLOUR[..., :1]) / 255
    values = 1 - light if model in ("miniswhite", "separated") else light
    if model == "separated":
        values = np.dstack([values, 0 * ALPHA])
    if "assocalpha" in extras:
        values = values * ALPHA
    values = np.dstack([values, *(1 - ALPHA if e == "unspecified" else ALPHA for e in extras)])
    if kind[0] != "f":
        values = np.round(values * np.nextafter(float(np.iinfo(kind).max), 0))
    samples = values.astype(kind)
    if samples.shape[2] == 1:
        samples, planar = samples[..., 0], None
    elif planar == "separate":
        samples = np.moveaxis(samples, 2, 0)
    if set(extras) - {"unspecified"}:
        light = light * ALPHA + 1 - ALPHA
    content = tiff(samples, photometric=model, planarconfig=planar, extrasamples=extras, **options)
    return content, np.broadcast_to(255 * light, COLOUR.shape)


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("model", MODELS)
def test_every_layout_gives_the_right_picture(kind, model):
    for layout in itertools.product(
        EXTRAS, ["contig", "separate"], [None, (16, 16)], [None, "zlib"], "<>"
    ):
        extras, planar, tile, compression, order = layout
        content, expected = variety(
            kind, model, extras, planar, tile=tile, compression=compression, byteorder=order
        )
        if "unspecified" in extras:
            assert " bands; " in reason(content)
        else:
            assert np.abs(load_pixels(content) - expected).max() < (5 if kind == "i1" else 3), (
                layout
            )


@pytest.mark.parametrize("kind", ["u1", "u2", "f4"])
@pytest.mark.parametrize("order", "<>")
def test_bigtiff_is_read(kind, order):
    content, expected = variety(kind, "rgb", (), "contig", bigtiff=True, byteorder=order)
    assert distance(load_pixels(content), expected) < 1


@pytest.mark.parametrize("pixels", [COLOUR, COLOUR[..., 0]], ids=["colour", "grey"])
def test_16_bits_in_lzw_are_read_to_the_last_bit(pixels):
    def lzw(samples):
        return cv2.imencode(".tif", samples, [cv2.IMWRITE_TIFF_COMPRESSION, 5])[1].tobytes()

    stored = (pixels[..., ::-1] if pixels.ndim == 3 else pixels).astype(np.uint16)
    assert np.array_equal(load_pixels(lzw(stored * 257)), load_pixels(pixels))
    assert "use only 8 bits" in reason(lzw(stored))


@pytest.mark.parametrize("orientation", STORED)
def test_a_deep_tiff_is_turned_upright_and_its_profile_applied(orientation):
    samples = STORED[orientation](COLOUR).astype(np.uint16) * 257
    content = tiff(samples, iccprofile=swapping_profile(), extratags=[(274, "H", 1, orientation)])
    assert distance(load_pixels(content), COLOUR[..., ::-1]) < 1


def test_a_deep_tiff_opened_with_pillow_is_not_a_negative():
    content, expected = variety("u2", "miniswhite", (), None)
    assert distance(load_pixels(Image.open(io.BytesIO(content))), expected) < 1


@pytest.mark.parametrize(
    ("samples", "options", "words"),
    [
        (
            np.ones((13, 8, 8), "u2"),
            {"photometric": "minisblack", "planarconfig": "separate"},
            "13 bands",
        ),
        (np.ones((8, 8), "c8"), {}, "complex"),
        (np.ones((8, 8, 3), "u2"), {"photometric": "cielab"}, "CIELAB"),
        (np.full((8, 8), -5, "i2"), {}, "signed 16-bit"),
        (np.full((8, 8), 7.5), {}, "64-bit floating-point"),
        (np.full((8, 8), np.nan, "f4"), {}, "32-bit floating-point"),
    ],
)
def test_a_variety_that_is_no_ordinary_picture_is_named(samples, options, words):
    assert words in reason(tiff(samples, **options))


@pytest.mark.parametrize("kind", ["u1", "u2"])
def test_missing_strips_are_damage_and_stay_off_the_log(kind, caplog):
    stream = io.BytesIO(variety(kind, "rgb", (), "contig", rowsperstrip=4)[0])
    with tifffile.TiffFile(stream) as file:
        file.pages[0].tags["ImageLength"].overwrite(len(COLOUR) + 1)
    assert "missing" in reason(stream)
    assert not caplog.records
