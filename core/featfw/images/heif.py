"""HEIC and AVIF, which share a container: thumbnails, large pictures and colour code points."""

import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import imagecodecs
from PIL import Image as Pillow
from PIL.ImageFile import ImageFile

from featfw.images import depth
from featfw.images.geometry import Size


def use_thumbnail(picture: ImageFile, content: bytes, size: Size) -> None:
    """Have a HEIC load its embedded thumbnail, if one of twice `size` shows the same picture.

    A thumbnail is softer than the photo would be at its size: Apple's have about 28% less detail.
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
    picture.draft(None, (2 * size[0], 2 * size[1]))


def load_heic(picture: ImageFile, content: bytes) -> None:
    """Load the pixels of a HEIC, or raise the decoder's error."""
    from pillow_heif import open_heif

    picture.load()
    # Under `LOAD_TRUNCATED_IMAGES`, pillow-heif's plugin gives black in place of an error.
    if picture.getbbox(alpha_only=False) is None:
        file = open_heif(content)
        file[file.primary_index].load()


def load_avif(opened: ImageFile, content: bytes) -> Pillow.Image:
    """Return the pixels of an AVIF, with its code points in `info`."""
    from pillow_heif import open_heif

    picture: Pillow.Image = opened
    # Pillow refuses an AVIF at half of its usual limit, which is 44 megapixels by default.
    if Pillow.MAX_IMAGE_PIXELS and opened.width * opened.height > Pillow.MAX_IMAGE_PIXELS // 2:
        samples = imagecodecs.avif_decode(content, index=0)
        if (bits := imagecodecs.avif_info(content)["bitspersample"]) > 8:
            samples = depth.to_eight_bits(samples, 2**bits - 1)
        picture = Pillow.fromarray(samples)
        picture.info = opened.info
    picture.load()
    # Pillow omits the code points, but libheif reads them. If it cannot, the picture is sRGB.
    with suppress(Exception):
        picture.info["nclx_profile"] = open_heif(content).info["nclx_profile"]
    return picture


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
