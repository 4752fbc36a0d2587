"""From any of Pillow's modes and colour profiles to what a viewer shows on a white page."""

import io
from functools import lru_cache

import numpy as np
from PIL import ExifTags, ImageCms
from PIL import Image as Pillow

from featfw.images import depth

_WHITE_IS_ZERO = 0
_NEARLY_WHITE = 245


def flatten(picture: Pillow.Image) -> Pillow.Image:
    """Return an opaque 8-bit picture, in mode L, RGB or CMYK, that can be resized.

    What is transparent shows a white page; or a black one, if the white one would look blank.
    """
    if picture.mode.startswith(("I", "F")):
        picture = _eight_bit_grey(picture)
    grey = picture.mode in ("1", "L", "LA", "La")
    if picture.has_transparency_data:
        layer = picture.convert("LA" if grey else "RGBA")
        page = _on_page(layer, "white")
        return _on_page(layer, "black") if _is_blanked(layer, page) else page
    if picture.mode in ("L", "RGB", "CMYK"):
        return picture
    return picture.convert("L" if grey else "RGB")


def to_srgb(picture: Pillow.Image, profile: bytes | None) -> Pillow.Image:
    """Convert a flattened picture from its embedded profile, if it has one, to 8-bit sRGB."""
    if profile and (transform := _transform(profile, picture.mode)):
        return _applied(transform, picture)
    return picture if picture.mode == "RGB" else picture.convert("RGB")


def is_srgb(picture: Pillow.Image) -> bool:
    """Return whether a picture has no colour profile, or one that changes nothing."""
    profile = picture.info.get("icc_profile")
    return not (profile and _transform(profile, "CMYK" if picture.mode == "CMYK" else "RGB"))


def _on_page(layer: Pillow.Image, color: str) -> Pillow.Image:
    page = Pillow.new(layer.mode.removesuffix("A"), layer.size, color)
    page.paste(layer, mask=layer)
    return page


def _is_blanked(layer: Pillow.Image, white_page: Pillow.Image) -> bool:
    """Return whether only its opacity draws a picture, as in a white icon."""
    if np.min(white_page.getextrema()) < _NEARLY_WHITE:
        return False
    least, most = layer.getchannel("A").getextrema()
    return least != most


def _eight_bit_grey(picture: Pillow.Image) -> Pillow.Image:
    """Scale a picture of mode I, I;16 or F. If it is a user's TIFF, its tags still apply."""
    values, tags = np.asarray(picture), getattr(picture, "tag_v2", {})
    declared = depth.declared_white(
        tags.get(ExifTags.Base.MaxSampleValue) or tags.get(ExifTags.Base.SMaxSampleValue)
    )
    if tags.get(ExifTags.Base.BitsPerSample) == (12,):
        declared = 2**12 - 1
    elif picture.format in ("PPM", "HEIF"):  # Their decoders scale every depth to 16 bits.
        declared = depth.FULL_16_BITS
    grey = depth.to_eight_bits(values, depth.white_level(values, declared))
    if tags.get(ExifTags.Base.PhotometricInterpretation) == _WHITE_IS_ZERO:
        grey = 255 - grey
    if "transparency" in picture.info:
        opacity = np.where(values == picture.info["transparency"], 0, 255).astype(np.uint8)
        grey = np.dstack([grey, opacity])
    return Pillow.fromarray(grey)


@lru_cache(maxsize=32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """Return the conversion to sRGB, or None if there is nothing to convert."""
    srgb = ImageCms.createProfile("sRGB")
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB")
    except ImageCms.PyCMSError:  # Viewers too ignore a profile that is damaged or does not fit.
        return None
    if mode == "RGB":
        cube = (np.indices((16, 16, 16)).reshape(3, 64, 64).T * 17).astype(np.uint8)
        converted = np.asarray(_applied(transform, Pillow.fromarray(cube)), dtype=np.int16)
        if np.abs(converted - cube).max() <= 1:  # One of the many spellings of sRGB itself.
            return None
    return transform


def _applied(transform: ImageCms.ImageCmsTransform, picture: Pillow.Image) -> Pillow.Image:
    converted = ImageCms.applyTransform(picture, transform)
    assert converted is not None  # That is only for a conversion in place.
    return converted
