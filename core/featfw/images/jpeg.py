"""JPEG: judged by how much of its picture is there, and not by how the file ends.

A file is a row of segments, each opened by a marker. The frame segment gives the size, and the
coded picture follows one scan segment, or several if it is progressive. The decoder cannot be
taken at its word. It can fail on what follows a whole picture, and if the data ends early, it
silently paints the rest grey. So a doubtful file is cut where its picture ends and
decoded twice, the second time with noise at the cut. Noise changes only the missing pixels.
"""

import io
import math
import random
import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import imagecodecs
import numpy as np
from PIL import Image as Pillow
from PIL.JpegImagePlugin import JpegImageFile

from featfw.images.geometry import (
    Header,
    Loaded,
    Size,
    check_size,
    reduced_size,
    turned_array,
    upright_turn,
)
from featfw.images.memory import BYTES_PER_PIXEL, reserve
from featfw.images.quiet import quiet_decoders
from featfw.support.arrays import Array

_START, _END, _SCAN = 0xD8, 0xD9, 0xDA
_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE_FRAMES = (0xC2, 0xCA)
_LOSSLESS_FRAMES = (0xC3, 0xCB)
_HUFFMAN_FRAMES = (0xC0, 0xC1, 0xC2)
_METADATA = frozenset(range(0xE0, 0xF0))
# Between scans there may also be tables, a restart interval or a comment.
_BETWEEN_SCANS = _METADATA | {0xC4, 0xCC, 0xDB, 0xDD, 0xFE}
# Within a scan, 0xFF is followed by a zero, by more padding or by a restart marker.
_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")
_END_MARKER = b"\xff\xd9"
_COLOUR_SPACES = {"L": "GRAY", "RGB": "RGB", "CMYK": "CMYK"}

# The decoder of a file with restart markers takes up only the noise behind the one it expects.
_NOISE = b"".join(
    random.Random(number).randbytes(256).replace(b"\xff", b"\0") + bytes([0xFF, 0xD0 + number % 8])
    for number in range(9)
)
_ZEROS = bytes(64)

# A picture may lack its last row of blocks, which colours one more row of pixels, and 2% besides.
_BLOCK_ROWS = 17
_TOLERATED_SHARE = 0.02
# Each block of 8×8 pixels takes at least one bit.
_MOST_PIXELS_PER_BYTE = 512

_DAMAGED = "a JPEG that is damaged, or of a rare kind such as 12-bit"
_INCOMPLETE = "truncated or damaged: part of the picture is missing"


class _Frame(NamedTuple):
    """What the segments up to the first scan say.

    `samplings` says how many blocks each component has in a unit of the picture.
    `header` is a copy of them from which Pillow reads the mode and metadata. It leaves out the
    tables, and gives a size of 1×1, since Pillow's limit would refuse 200-megapixel phone photos.
    """

    marker: int
    size: Size
    samplings: list[int]
    single_scan: bool
    scan_position: int
    header: bytes


def check_header(head: bytes) -> None:
    """Refuse a picture that is too large, if the start of its file shows that."""
    if frame := _read_frame(head):
        check_size(frame.size)


def read_header(content: bytes) -> Header:
    """Return what the start of a file says."""
    if not (frame := _read_frame(content)):
        raise ValueError(_DAMAGED)
    parsed, turn = _parsed(frame.header)
    return Header(frame.size, turn, parsed.mode == "L")


def load(content: bytes, max_side: int) -> Loaded | Array:
    """Decode a JPEG, at 1/2, 1/4 or 1/8 scale if that is large enough.

    Pixels that need no more work come as an array: passing them through Pillow would take as long
    as decoding them.
    """
    if not (frame := _read_frame(content)):
        raise ValueError(_DAMAGED)
    check_size(frame.size, len(content) * _MOST_PIXELS_PER_BYTE)
    header, turn = _parsed(frame.header)
    (width, height), size = frame.size, reduced_size(frame.size, max_side)
    scale = 1
    if size != frame.size and frame.marker not in _LOSSLESS_FRAMES:
        room = min(width // size[0], height // size[1])
        scale = next(factor for factor in (8, 4, 2, 1) if factor <= room)
    # With several scans the decoder holds two bytes for every sample, whatever the scale.
    held = 0 if frame.single_scan else 2 * len(frame.samplings)
    reserve(width * height * held + width * height * BYTES_PER_PIXEL // scale**2)
    with quiet_decoders():
        samples = _decode_complete(_up_to_hole(content, frame), frame, header.mode, scale)
    is_srgb = header.mode == "RGB" and "icc_profile" not in header.info
    if is_srgb and size == frame.size:
        return turned_array(samples, turn)
    if header.mode == "CMYK":  # Adobe's programs store the ink inverted, and so do all others.
        picture = Pillow.fromarray(~samples, "CMYK")
    else:
        picture = Pillow.fromarray(samples)
    picture.info = header.info.copy()
    return Loaded(picture, size, turn, (0, 0, width / scale, height / scale))


@lru_cache(maxsize=1)
def _parsed(header: bytes) -> tuple[JpegImageFile, Pillow.Transpose | None]:
    """Return Pillow's reading of a header, and its turn. A set of small files often shares one."""
    try:
        picture = JpegImageFile(io.BytesIO(header))
    except SyntaxError as error:
        raise ValueError(_DAMAGED) from error
    return picture, upright_turn(picture)


def _segments(content: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield each marker, the position of its segment's body, and the position after that."""
    end = 0
    while found := _MARKER.search(content, end):
        body = end = found.end()
        if content[body - 1] not in (_START, _END):
            end += max(2, int.from_bytes(content[body : body + 2]))
            body += 2
        yield content[found.end() - 1], body, end


def _read_frame(content: bytes) -> _Frame | None:
    """Read the segments up to the first scan, or return None if they are damaged."""
    kind, size, header = 0, (0, 0), [content[:2]]
    samplings: list[int] = []
    for marker, body, end in _segments(content):
        if end > len(content):
            break
        if marker in _FRAMES and end > body + 5:
            height, width = struct.unpack_from(">HH", content, body + 1)
            samplings = [math.prod(divmod(both, 16)) for both in content[body + 7 : end : 3]]
            kind, size = marker, (width, height)
            header += content[body - 4 : body + 1], b"\0\1\0\1", content[body + 5 : end]
        elif marker in _METADATA:
            header.append(content[body - 4 : end])
        elif marker == _SCAN and kind and end > body:
            header.append(content[body - 4 : end])
            single_scan = kind not in _PROGRESSIVE_FRAMES and content[body] == len(samplings)
            return _Frame(kind, size, samplings, single_scan, end, b"".join(header))
    return None


def _up_to_hole(content: bytes, frame: _Frame) -> bytes:
    """Cut a file at the zeros that a broken download leaves, which would decode as a pattern."""
    first = content.find(_ZEROS, frame.scan_position)
    if first < 0 or frame.marker not in _HUFFMAN_FRAMES:
        return content
    # A flat area can be coded as zeros too, but with no more than half a byte for each block.
    blocks = math.prod(frame.size) * sum(frame.samplings) // (64 * max(1, *frame.samplings))
    hole = content.find(_ZEROS + bytes(blocks // 2), first)
    return content if hole < 0 else content[: hole + 8]  # The first few zeros may be data.


def _decode_complete(content: bytes, frame: _Frame, mode: str, scale: int) -> Array:
    """Return the picture, or raise an error if more than its very end is missing."""
    height = math.ceil(frame.size[1] / scale)
    progressive = frame.marker in _PROGRESSIVE_FRAMES
    tolerated_rows = int(min(_BLOCK_ROWS / scale + _TOLERATED_SHARE * height, height / 4))
    if progressive:  # Its last scan adds only fine detail.
        tolerated_rows = height // 2

    def decode(data: bytes) -> Array:
        space = _COLOUR_SPACES[mode]
        return np.asarray(imagecodecs.jpeg8_decode(data, outcolorspace=space, scale=scale))

    if frame.single_scan:
        with suppress(imagecodecs.Jpeg8Error):
            if not _ends_in_grey(picture := decode(content), tolerated_rows):
                return picture
    end = _end_of_last_scan(content, frame)
    closed = content.startswith(_END_MARKER, end)
    coded = content[:end].rstrip(b"\xff")  # With the noise, a last 0xFF would make a marker.
    try:
        picture = decode(coded + _END_MARKER)
    except imagecodecs.Jpeg8Error as error:
        raise ValueError(_DAMAGED) from error
    # An arithmetic code may leave out its last bytes, so noise would change a whole picture too.
    if closed and (progressive or frame.marker not in _HUFFMAN_FRAMES):
        return picture
    noisy = decode(coded + _NOISE + _END_MARKER)
    kept = height - tolerated_rows
    if not np.array_equal(picture[:kept], noisy[:kept]):
        raise ValueError(_INCOMPLETE)
    return picture


def _ends_in_grey(picture: Array, rows: int) -> bool:
    """Return whether the last rows end in the middle grey that stands in for missing data."""
    return set(picture[-1, -1].tobytes() + picture[-max(1, rows), -1].tobytes()) <= {127, 128}


def _end_of_last_scan(content: bytes, frame: _Frame) -> int:
    """Return where the coded picture ends, or raise an error if whole scans are missing."""
    finished: set[tuple[int, int]] = set()  # It holds pairs of a component and a coefficient.
    for marker, body, end in _segments(content):
        if end < frame.scan_position or marker in _BETWEEN_SCANS:
            continue
        if marker != _SCAN or end > len(content):
            break
        first, last, bits = content[end - 3 : end]
        if frame.marker not in _PROGRESSIVE_FRAMES:
            first, last, bits = 0, 63, 0
        if bits % 16 == 0:  # No lower bits of these coefficients are left for a later scan.
            components = content[body + 1 : end - 3 : 2]
            finished.update((c, k) for c in components for k in range(first, last + 1))
        if frame.single_scan or len(finished) >= 64 * len(frame.samplings):
            found = _MARKER.search(content, end)
            return found.start() if found else len(content)
    raise ValueError(_INCOMPLETE)
