"""PNG: the pixels go to libpng, and the optional chunks are read apart from them.

Decoders refuse a whole file for one optional chunk that is large or has a wrong checksum, where
viewers go on. Few of those chunks affect the picture, and the others are never unpacked here.
"""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image as Pillow
from PIL.PngImagePlugin import PngImageFile

from featfw.images import depth
from featfw.images.code_points import are_known
from featfw.images.geometry import Header, Loaded, Size, check_size, reduced_size, upright_turn
from featfw.images.memory import BYTES_PER_PIXEL, reserve
from featfw.images.quiet import quiet_decoders
from featfw.images.strict import StrictFile
from featfw.support.arrays import Array

_SIGNATURE_BYTES = 8
_GREY, _RGB, _PALETTE = 0, 2, 3
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"IDAT", b"IEND")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
# These texts may hold the orientation.
_TEXT_KEYWORDS = (b"XML:com.adobe.xmp", b"Raw profile type exif", b"exif")
_MOST_UNPACKED_BYTES = 2**24
# Deflate packs at most 1,032 bytes into one.
_MOST_BITS_PER_BYTE = 1032 * 8


def check_header(head: bytes) -> None:
    """Refuse a picture that is too large."""
    check_size(struct.unpack_from(">II", head, 16))


def read_header(content: bytes) -> Header:
    """Return what the chunks other than the pixels say."""
    size, _, color_type = _fields(content)
    stand_in = Pillow.new("1", (1, 1))
    stand_in.info.update(_metadata(_split(content, color_type)[1]))
    return Header(size, upright_turn(stand_in), not color_type & _RGB)


def deep_samples(content: bytes) -> Array | None:
    """Return the colour samples of a 16-bit PNG as they are stored, or None for another."""
    _, bits, color_type = _fields(content)
    if bits < 16:
        return None
    return np.atleast_3d(_decoded(content)[0])[..., : 3 if color_type & _RGB else 1]


def unconverted(content: bytes) -> Array:
    """Return the numbers that a PNG stores, which for a palette are its indices."""
    _, bits, color_type = _fields(content)
    if color_type == _PALETTE:
        file = StrictFile(_split(content, color_type)[0])
        file.load(picture := PngImageFile(file))
        return np.asarray(picture)
    samples = _decoded(content)[0]
    return samples // (255 // (2**bits - 1)) if bits < 8 else samples


def _fields(content: bytes) -> tuple[Size, int, int]:
    """Return the size, the bits of a sample and the colour type."""
    if len(content) < 33 or content[12:16] != b"IHDR":
        raise ValueError("a PNG whose header is truncated or damaged")
    width, height, bits, color_type = struct.unpack_from(">IIBB", content, 16)
    check_size((width, height), len(content) * _MOST_BITS_PER_BYTE / max(1, bits))
    return (width, height), bits, color_type


def _decoded(content: bytes) -> tuple[Array, dict[bytes, bytes]]:
    """Return the samples, and the optional chunks."""
    size, bits, color_type = _fields(content)
    reserve(math.prod(size) * BYTES_PER_PIXEL * max(8, bits) // 8)
    bare, optional = _split(content, color_type)
    try:
        with quiet_decoders():
            return imagecodecs.png_decode(bare), optional
    except imagecodecs.PngError as error:
        raise ValueError(f"a PNG that is truncated or damaged ({error})") from error


def load(content: bytes, max_side: int) -> Loaded | Array:
    """Decode a PNG, or the still picture of an animated one. Finished pixels come as an array."""
    size, bits, color_type = _fields(content)
    samples, optional = _decoded(content)
    is_plain = bits == 8 and samples.shape[2:] == (3,) and not optional
    if is_plain and reduced_size(size, max_side) == size:
        return samples
    if _code_points(optional).endswith(b"\0"):
        samples = _full_range(samples, color_type)
    if bits == 16:
        declared = max(optional.get(b"sBIT", b"")[: 3 if color_type & _RGB else 1], default=0)
        samples = _scaled(samples, color_type, declared)
    picture = Pillow.fromarray(samples)
    picture.info.update(_metadata(optional))
    return Loaded(picture, reduced_size(picture.size, max_side), upright_turn(picture))


def _chunks(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Yield each chunk's name and its bytes: four of length, four of name, body, and checksum."""
    view, start, name = memoryview(content), _SIGNATURE_BYTES, b""
    while start + 8 <= len(content) and name != b"IEND":
        length, name = struct.unpack_from(">I4s", content, start)
        yield name, view[start : start + length + 12]
        start += length + 12


def _split(content: bytes, color_type: int) -> tuple[bytes, dict[bytes, bytes]]:
    """Return the file with only its pixels, and the other chunks' bodies by name or keyword."""
    kept: list[bytes | memoryview] = [content[:_SIGNATURE_BYTES]]
    optional: dict[bytes, bytes] = {}
    for name, chunk in _chunks(content):
        body = chunk[8:-4]
        if name in _PIXEL_CHUNKS:
            kept.append(chunk)
        elif name == b"tRNS" and len(body) >= {_GREY: 2, _RGB: 6}.get(color_type, 0):
            # Even with a wrong checksum it is nearer the truth than showing the hidden pixels.
            kept += [chunk[:-4], zlib.crc32(chunk[4:-4]).to_bytes(4)]
        elif name in _TEXT_CHUNKS:
            keyword = bytes(body[:80]).partition(b"\0")[0]
            if keyword in _TEXT_KEYWORDS and keyword not in optional:
                optional[keyword] = _text(name, bytes(body[len(keyword) + 1 :]))
        elif name in (b"iCCP", b"eXIf") or (
            name in (b"sBIT", b"cICP") and zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])
        ):
            optional.setdefault(name, bytes(body))
    return b"".join(kept), optional


def _text(name: bytes, after_keyword: bytes) -> bytes:
    if name == b"tEXt":
        return after_keyword
    if name == b"zTXt":
        return _unpack(after_keyword[1:])
    # An iTXt has a flag and a method of compression, a language and a translated keyword first.
    text = after_keyword[2:].split(b"\0", 2)[-1]
    return _unpack(text) if after_keyword.startswith(b"\1") else text


def _unpack(packed: bytes) -> bytes:
    """Return the start of compressed data, or nothing if it fails its own checksum."""
    try:
        return zlib.decompressobj().decompress(packed, _MOST_UNPACKED_BYTES)
    except zlib.error:
        return b""


def _metadata(optional: dict[bytes, bytes]) -> dict[Any, Any]:
    """Return the colour space and orientation, under the keys that Pillow has for them."""
    info: dict[str, object] = {"xmp": optional.get(b"XML:com.adobe.xmp")}
    if exif := optional.get(b"eXIf") or optional.get(b"exif"):
        info["exif"] = exif
    elif exif := optional.get(b"Raw profile type exif"):
        info["Raw profile type exif"] = exif.decode("latin-1")
    if points := _code_points(optional):  # The standard has them prevail over a profile.
        primaries, transfer = points[:2]
        info["nclx_profile"] = {"color_primaries": primaries, "transfer_characteristics": transfer}
    if b"iCCP" in optional and not (points and are_known(*points[:2])):
        info["icc_profile"] = _unpack(optional[b"iCCP"].partition(b"\0")[2][1:])
    return info


def _code_points(optional: dict[bytes, bytes]) -> bytes:
    """Return the primaries, the curve, the matrix and whether the range is full; or nothing."""
    points = optional.get(b"cICP", b"")
    return points if len(points) == 4 else b""


def _full_range(samples: Array, color_type: int) -> Array:
    """Stretch colours from video's range, which is 16 to 235 in 8 bits and 256 times that in 16."""
    top = np.iinfo(samples.dtype).max
    step = (top + 1) // 256
    stretched = np.rint((np.arange(top + 1) / step - 16) * top / 219).clip(0, top)
    colours = np.atleast_3d(samples)[..., : 3 if color_type & _RGB else 1]
    colours[:] = stretched.astype(samples.dtype)[colours]
    return samples


def _scaled(samples: Array, color_type: int, declared_bits: int) -> Array:
    """Return 16-bit samples, of grey or colour and perhaps of opacity, with 8 bits."""
    colours = np.atleast_3d(samples)[..., : 3 if color_type & _RGB else 1]
    if color_type == _GREY:
        colours = colours[..., 0]
    # The standard has samples scaled up to 16 bits whatever sBIT says, but cameras' programs often
    # leave them as they were. Then they keep below the top, and use their lowest bits.
    top = 2 ** min(declared_bits, 16) - 1
    step = 2**16 // (top + 1)
    if top and (colours.max() > top or (top > depth.NEARLY_BLACK and (colours % step < 2).all())):
        top = depth.FULL_16_BITS
    white = depth.white_level(colours, top)
    pixels = depth.to_eight_bits(colours, white)
    if samples.shape[2:] in ((2,), (4,)):
        pixels = np.dstack([pixels, depth.alpha_to_eight_bits(samples[..., -1], white)])
    return pixels
