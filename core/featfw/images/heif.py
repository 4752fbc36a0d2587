"""HEIC and AVIF, which share a container: thumbnails, large pictures and colour code points."""

import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL import Image as Pillow
from PIL.ImageFile import ImageFile

from featfw.images.geometry import Size


def use_thumbnail(picture: ImageFile, content: bytes, size: Size) -> None:
    """Have a HEIC load its embedded thumbnail, if one of at least `size` shows the same picture.

    pillow-heif's `draft` compares the shape, crop, rotation, mirroring and alpha channel, and the
    colour profiles if both have one. A thumbnail without a profile shares the photo's.
    """
    if size == picture.size or not picture.info.get("thumbnails") or _is_truncated(content):
        return
    if not _has_profile(picture.info):
        from pillow_heif import open_heif

        file = open_heif(content)
        photo = file[file.primary_index]
        for index in range(len(picture.info["thumbnails"])):
            with suppress(Exception):  # `draft` too passes over a thumbnail that is damaged.
                if _has_profile(photo.get_thumbnail(index).info):
                    return
    picture.draft(None, size)


def load_large_avif(picture: ImageFile) -> None:
    """Decode an AVIF that is within featfw's limit but over Pillow's, which is 44 megapixels.

    Pillow hands its limit to the decoder, and has no public way to give another for one picture.
    """
    pixels, limit = picture.width * picture.height, Pillow.MAX_IMAGE_PIXELS
    if limit and pixels > limit // 2:
        with suppress(AttributeError, TypeError):  # Older versions have no such limit.
            # The coded frame may have a margin that the picture leaves out.
            data = picture._decoder.get_frame(0, 2 * pixels)[0]  # type: ignore[attr-defined]
            picture.im = Pillow.frombytes(picture.mode, picture.size, data).im


def add_code_points(picture: ImageFile, content: bytes) -> None:
    """Put an AVIF's code points in its `info`. Pillow omits them, but libheif reads the header."""
    from pillow_heif import open_heif

    with suppress(Exception):  # Pillow has decoded the picture, so it is taken as sRGB.
        picture.info["nclx_profile"] = open_heif(content).info["nclx_profile"]


def _has_profile(info: Mapping[Any, Any]) -> bool:
    return "icc_profile" in info or "nclx_profile" in info


def _is_truncated(content: bytes) -> bool:
    """Return whether the coded pictures run past the file's end. A thumbnail may survive that."""
    start = 0
    while start + 16 <= len(content):
        length, name, long_length = struct.unpack_from(">I4sQ", content, start)
        length = long_length if length == 1 else length
        if length < 8:  # A length of 0 means the rest of the file.
            break
        start += length
        if name == b"mdat" and start > len(content):
            return True
    return False
