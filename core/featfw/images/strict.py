"""Having Pillow load every pixel of a file or fail, whatever its global settings are.

Those settings belong to the user's program, whose other threads rely on them, so featfw never
changes them. With `LOAD_TRUNCATED_IMAGES`, Pillow makes up the pixels that a damaged file lacks.
"""

from collections.abc import Callable
from functools import partial
from typing import IO

from PIL import ExifTags, ImageFile
from PIL import Image as Pillow

_READ_BYTES = 2**18
_RARE_COLOUR = 101


def load_strictly(open_picture: Callable[[], ImageFile.ImageFile]) -> ImageFile.ImageFile:
    """Open and load a picture, and raise the errors that `LOAD_TRUNCATED_IMAGES` would hide.

    A decoder that runs out of data, or meets bad data, leaves the remaining pixels untouched. They
    show when the picture is loaded a second time, over another colour.
    """
    picture = open_picture()
    picture.decodermaxblock = _READ_BYTES
    if picture.format == "GIF":  # A sound GIF may leave pixels untouched.
        picture.load_read = partial(_read_or_fail, picture.fp)  # type: ignore[attr-defined]
    # The decoders of WebP and AVIF raise their errors in any case.
    doubtful = ImageFile.LOAD_TRUNCATED_IMAGES and picture.format not in ("GIF", "WEBP", "AVIF")
    if picture.format == "PNG":
        doubtful |= _load_and_doubt_png(picture)
    picture.load()
    if doubtful:
        again = open_picture()
        size = again.size
        if tags := getattr(again, "tag_v2", None):  # A TIFF may be stored on its side.
            size = tags[ExifTags.Base.ImageWidth], tags[ExifTags.Base.ImageLength]
        again.im = Pillow.new(again.mode, size, 255).im
        if again.tobytes() != picture.tobytes():
            raise ValueError("image file is truncated or damaged")
    return picture


def _load_and_doubt_png(picture: ImageFile.ImageFile) -> bool:
    """Return whether the last rows may be unwritten, which Pillow allows under any setting."""
    canvas = Pillow.new(picture.mode, picture.size, _RARE_COLOUR * (picture.mode != "1"))
    blank = canvas.getpixel((0, 0))
    picture.im = canvas.im
    picture.load()
    # An interlaced picture's last pass writes only every other row.
    return any(picture.getpixel((-1, y)) == blank for y in range(picture.height)[-2:])


def _read_or_fail(stream: IO[bytes] | None, count: int) -> bytes:
    if stream and (data := stream.read(count)):
        return data
    raise ValueError("image file is truncated")
