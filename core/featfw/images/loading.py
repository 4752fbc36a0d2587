"""From a file's bytes to its first frame, by way of the loader that its content calls for."""

import io
import math
import re
from typing import BinaryIO

import numpy as np
from PIL import Image as Pillow

from featfw.images import depth, heif, jpeg, png
from featfw.images.formats import HEAD_BYTES, format_of, identify
from featfw.images.geometry import (
    Header,
    Loaded,
    check_size,
    reduced_size,
    turned_array,
    upright_turn,
)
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
_GAP = rb"(?:\s|#.*+)++"
_PPM_HEADER = re.compile(
    rb"P(?P<type>[56])%b(?P<width>\d++)%b(?P<height>\d++)%b(?P<top>\d++)\s" % (_GAP, _GAP, _GAP)
)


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


def load_header(content: bytes) -> Header:
    """Return what a file says of its picture, without decoding that."""
    match format_of(content):
        case "JPEG":
            return jpeg.read_header(content)
        case "PNG":
            return png.read_header(content)
        case "TIFF":
            from featfw.images import tiff

            return tiff.read_header(content)
        case _:
            picture = identify(io.BytesIO(content))
            is_grey = Pillow.getmodebase(picture.mode) == "L" and picture.mode != "P"
            return Header(picture.size, upright_turn(picture), is_grey)


def load_samples(content: bytes) -> Array | None:
    """Return the upright samples of a file that is more than an 8-bit picture, or else None."""
    match format_of(content):
        case "PNG" if (samples := png.deep_samples(content)) is not None:
            return turned_array(samples, png.read_header(content).turn)
        case "TIFF":
            from featfw.images import tiff

            return tiff.stored_samples(content)
        case "PPM":
            return _deep_ppm_samples(content)
    return None


def load_unconverted(content: bytes) -> Array:
    """Return the upright numbers of a file, with any alpha, and a palette's indices as they are."""
    match format_of(content):
        case "TIFF":
            from featfw.images import tiff

            return tiff.unconverted(content)
        case "PNG":
            stored = png.unconverted(content)
        case "JPEG":
            if not isinstance(loaded := jpeg.load(content, 0), Loaded):
                return loaded
            stored = np.asarray(loaded.picture)
        case "PPM" if (samples := _deep_ppm_samples(content)) is not None:
            return samples
        case _:
            stored = np.asarray(_load_other(content, 0).picture)
    numbers = stored.astype(np.uint8) if stored.dtype == bool else stored
    return turned_array(np.atleast_3d(numbers), load_header(content).turn)


def _deep_ppm_samples(content: bytes) -> Array | None:
    if not (header := _PPM_HEADER.match(content)) or int(header["top"]) < 256:
        return None
    shape = int(header["height"]), int(header["width"]), 1 if header["type"] == b"5" else 3
    samples = np.frombuffer(content, ">u2", math.prod(shape), header.end())
    return samples.astype(np.uint16).reshape(shape)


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
            file.load(opened)
            _check_depth_of_ppm(content)
        case _:
            file.load(opened)
    return Loaded(picture, size, upright_turn(opened))


def _capacity(kind: str | None, content: bytes) -> float:
    """Return the most pixels that a file of this format and length can be expected to hold."""
    if kind == "WEBP" and b"VP8L" in content and b"ANIM" not in content:
        kind = "lossless WEBP"
    return len(content) * _MOST_PIXELS_PER_BYTE.get(kind, np.inf)


def _check_depth_of_ppm(content: bytes) -> None:
    """Pillow scales by the header's maximum, but 65535 is often written over narrower samples."""
    header = _PPM_HEADER.match(content)
    if header and int(header["top"]) == depth.FULL_16_BITS:
        depth.white_level(np.asarray(_deep_ppm_samples(content)))
