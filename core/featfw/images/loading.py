"""From a file's bytes to its first frame, by way of the loader that its content calls for."""

import re
from typing import BinaryIO

import numpy as np
from PIL import Image as Pillow
from PIL.ImageFile import ImageFile

from featfw.images import depth, heif, jpeg, png
from featfw.images.formats import HEAD_BYTES, format_of, identify
from featfw.images.geometry import Loaded, check_size, reduced_size, upright_turn
from featfw.images.memory import BYTES_PER_PIXEL, reserve
from featfw.images.strict import StrictFile
from featfw.support.arrays import Array

# AVIF and HEIC are absent because their decoders check the size against the coded picture.
_MOST_PIXELS_PER_BYTE: dict[str | None, int] = {
    "PPM": 8,
    "BMP": 2**10,
    "GIF": 2**12,
    "WEBP": 2**10,
    "lossless WEBP": 2**15,
}
_JPEG_HEADER_BYTES = 2**22
# This is a binary PPM's type, width, height and largest value, with any comments between them.
_HEADER_OF_16_BIT_PPM = re.compile(rb"P[56](?:(?:\s|#.*+)++\d++){2}(?:\s|#.*+)++65535\s")


def check_header(stream: BinaryIO) -> None:
    """Refuse a file whose header shows that reading all of it would be in vain."""
    head = stream.read(HEAD_BYTES)
    match format_of(head):
        case "JPEG":
            jpeg.check_header(head + stream.read(_JPEG_HEADER_BYTES))
        case "PNG":
            png.check_header(head)
        case "TIFF":
            from featfw.images import tiff

            tiff.check_header(stream)
        case _:
            check_size(identify(stream).size)


def load_picture(content: bytes, max_side: int) -> Loaded | Array:
    """Decode a file's first frame, already somewhat reduced if its format allows that."""
    match format_of(content):
        case "JPEG":
            return jpeg.load(content, max_side)
        case "PNG":
            return png.load(content, max_side)
        case "TIFF":
            from featfw.images import tiff  # tifffile is slow to import, and few photos need it.

            return tiff.load(content, max_side)
        case _:
            return _load_other(content, max_side)


def _load_other(content: bytes, max_side: int) -> Loaded:
    file = StrictFile(content)
    opened = identify(file)
    check_size(opened.size, _capacity(opened.format, content))
    size = reduced_size(opened.size, max_side)
    if opened.format == "HEIF":
        heif.use_thumbnail(opened, content, size)
    reserve(opened.width * opened.height * BYTES_PER_PIXEL)
    picture: Pillow.Image = opened
    match opened.format:
        case "AVIF":
            picture = heif.load_avif(opened, content)
        case "HEIF":
            heif.load_heic(opened, content)
        case "PPM":
            _check_depth_of_ppm(opened, content)
            file.load(opened)
        case _:
            file.load(opened)
    return Loaded(picture, size, upright_turn(opened))


def _capacity(kind: str | None, content: bytes) -> float:
    """Return the most pixels that a file of this format and length can be expected to hold."""
    if kind == "WEBP" and b"VP8L" in content and b"ANIM" not in content:
        kind = "lossless WEBP"
    return len(content) * _MOST_PIXELS_PER_BYTE.get(kind, np.inf)


def _check_depth_of_ppm(picture: ImageFile, content: bytes) -> None:
    """Pillow scales by the header's maximum, but 65535 is often written over narrower samples."""
    if header := _HEADER_OF_16_BIT_PPM.match(content):
        count = picture.width * picture.height * Pillow.getmodebands(picture.mode)
        if len(content) >= header.end() + 2 * count:
            depth.white_level(np.frombuffer(content, ">u2", count, header.end()))
