"""From any of Pillow's modes and colour profiles to what a viewer shows on a white page."""

from __future__ import annotations

import io
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image as Pillow

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

_TIFF_BITS_PER_SAMPLE = 258


def align_transparent_key(picture: Pillow.Image) -> None:
    """Before a PNG is loaded, put its transparent colour on the 8-bit scale of its pixels."""
    key = picture.info.get("transparency")
    tiles = getattr(picture, "tile", None)
    if key is None or picture.format != "PNG" or not tiles:
        return
    stored_as = tiles[0][3]
    if stored_as == "RGB;16B":
        picture.info["transparency"] = tuple(value >> 8 for value in key)
    elif top := {"L;2": 3, "L;4": 15}.get(stored_as):
        picture.info["transparency"] = (key & top) * (255 // top)


def flatten(picture: Pillow.Image) -> Pillow.Image:
    """Return an opaque 8-bit picture, in mode L, RGB or CMYK, that can be resized."""
    if picture.mode.startswith(("I", "F")):
        return _eight_bit_grey(picture)
    grey = picture.mode in ("1", "L", "LA", "La")
    if picture.has_transparency_data:
        layer = picture.convert("LA" if grey else "RGBA")
        page = Pillow.new("L" if grey else "RGB", picture.size, "white")
        page.paste(layer, mask=layer)
        return page
    if picture.mode in ("L", "RGB", "CMYK"):
        return picture
    return picture.convert("L" if grey else "RGB")


def to_srgb(picture: Pillow.Image, profile: bytes | None) -> Pillow.Image:
    """Convert a flattened picture from its embedded profile, if it has one, to 8-bit sRGB."""
    if profile and (transform := _transform(profile, picture.mode)):
        return transform.apply(picture)
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def _eight_bit_grey(picture: Pillow.Image) -> Pillow.Image:
    values = np.asarray(picture)
    bits = getattr(picture, "tag_v2", {}).get(_TIFF_BITS_PER_SAMPLE, (16,))[0]
    white = 1 if picture.mode == "F" else 2 ** min(bits, 16) - 1
    if not 0 <= values.min() <= values.max() <= white:
        raise ValueError(f"its values lie outside 0 to {white}; save it with 8 or 16 bits")
    grey = (values * np.float32(255 / white) + np.float32(0.5)).astype(np.uint8)
    if "transparency" in picture.info:
        grey[values == picture.info["transparency"]] = 255
    return Pillow.fromarray(grey)


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCmsTransform | None:
    """Return the conversion to sRGB, or None if there is nothing to convert."""
    from PIL import ImageCms

    try:
        transform = ImageCms.ImageCmsTransform(
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")),
            mode,
            "RGB",
        )
    except (OSError, ValueError):  # Viewers too ignore a profile that is damaged or does not fit.
        return None
    if mode == "RGB":
        cube = (np.indices((16, 16, 16)).reshape(3, 64, 64).T * 17).astype(np.uint8)
        converted = np.asarray(transform.apply(Pillow.fromarray(cube)), dtype=np.int16)
        if np.abs(converted - cube).max() <= 1:  # One of the many spellings of sRGB itself.
            return None
    return transform
