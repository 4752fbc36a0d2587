"""Having Pillow load a picture's pixels, by the same rules whatever its global settings are.

Those settings belong to the user's program, whose other threads rely on them, so featfw never
changes them. Pillow's pixel limit refuses 200-megapixel phone photos, and with
`LOAD_TRUNCATED_IMAGES` it makes up the pixels that a damaged file lacks.
"""

import io
from functools import partial
from typing import IO, Any, BinaryIO

import numpy as np
from PIL import ExifTags, ImageFile
from PIL import Image as Pillow

from featfw.images.color import align_transparent_key
from featfw.images.formats import identify

MAX_MEGAPIXELS = 256

Box = tuple[float, float, float, float]

_JPEG_FORMATS = ("JPEG", "MPO")
_READ_BYTES = 2**18


def open_picture(stream: BinaryIO) -> ImageFile.ImageFile:
    """Read the header of a picture, and refuse it if it is over featfw's pixel limit."""
    picture = identify(stream)
    if picture.width * picture.height > MAX_MEGAPIXELS * 10**6:
        raise ValueError(f"over the limit of {MAX_MEGAPIXELS} megapixels")
    return picture


def reduced_size(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    """Return the size whose longer side is at most `max_side`. A `max_side` of 0 keeps the size."""
    if not max_side or max(size) <= max_side:
        return size
    width, height = (max(1, round(side * max_side / max(size))) for side in size)
    return width, height


def load_picture(content: bytes, max_side: int) -> tuple[Pillow.Image, tuple[int, int], Box | None]:
    """Return a file's first frame, the size to reduce it to, and the box that holds the picture.

    A JPEG is decoded at 1/2, 1/4 or 1/8 scale if that is large enough. Its last pixels are then
    partly padding, which the box leaves out. Other pictures have no box.
    """
    picture = open_picture(io.BytesIO(content))
    size = reduced_size(picture.size, max_side)
    box = _prepare(picture, size)
    if picture.format == "TIFF":
        # Pillow would check its own limit when it makes room for the pixels of a TIFF.
        picture.im = _canvas(picture, fill=0)
    if ImageFile.LOAD_TRUNCATED_IMAGES:
        _load_completely(picture, content, size)
    picture.load()
    # A TIFF is turned upright while it loads, so its size may have changed.
    return picture, size if box else reduced_size(picture.size, max_side), box


def _prepare(picture: ImageFile.ImageFile, size: tuple[int, int]) -> Box | None:
    """Set how a picture will be loaded, and return its box if it will be scaled down."""
    picture.decodermaxblock = _READ_BYTES
    align_transparent_key(picture)
    # The draft of a HEIC would be its embedded thumbnail, which has other pixels than the photo.
    if picture.format in _JPEG_FORMATS and size != picture.size:
        draft = picture.draft(None, size)
        return draft[1] if draft else None
    return None


def _canvas(picture: ImageFile.ImageFile, fill: int) -> Any:
    """Return memory of one colour for Pillow to load a picture into."""
    size = picture.size
    if tags := getattr(picture, "tag_v2", None):  # A TIFF may be stored on its side.
        size = tags[ExifTags.Base.ImageWidth], tags[ExifTags.Base.ImageLength]
    return Pillow.new(picture.mode, size, fill).im


def _load_completely(picture: ImageFile.ImageFile, content: bytes, size: tuple[int, int]) -> None:
    """Load a picture, and raise the errors that `LOAD_TRUNCATED_IMAGES` makes Pillow hide.

    A decoder that runs out of data, or meets bad data, leaves the remaining pixels at zero. They
    show when the picture is loaded a second time, over another colour.
    """
    # Pillow would pad a short JPEG with grey, and a sound GIF may leave pixels untouched.
    if picture.format in (*_JPEG_FORMATS, "GIF"):
        picture.load_read = partial(_read_or_fail, picture.fp)  # type: ignore[attr-defined]
    picture.load()
    if picture.format == "GIF":
        return
    if picture.format in _JPEG_FORMATS and np.any(picture.getpixel((-1, -1))):
        return  # Its rows are written in order, and the last one is there.
    again = open_picture(io.BytesIO(content))
    _prepare(again, size)
    again.im = _canvas(again, fill=255)
    if again.tobytes() != picture.tobytes():
        raise ValueError("image file is truncated or damaged")


def _read_or_fail(stream: IO[bytes] | None, count: int) -> bytes:
    if stream and (data := stream.read(count)):
        return data
    raise ValueError("image file is truncated")
