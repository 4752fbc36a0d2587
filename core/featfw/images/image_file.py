"""An image file at full size, and what it holds besides the 8-bit pixels of its first frame."""

import hashlib
import io
import math
import re
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import imagecodecs
import numpy as np
from PIL import ExifTags
from PIL.ImageFile import ImageFile as Picture
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile

from featfw.images.color import is_srgb
from featfw.images.decode import decode_samples, read_file
from featfw.images.formats import format_of, identify
from featfw.images.geometry import Size, turned, upright_turn
from featfw.images.opening import reduced_image
from featfw.images.rendering import Rendering
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError

_TAG = ExifTags.Base
_CAMERA_TAGS = _TAG.Make, _TAG.Model
_NOTE_TAGS = _TAG.ImageDescription, _TAG.Artist, _TAG.Copyright, _TAG.Rating
_WINDOWS_TAGS = _TAG.XPTitle, _TAG.XPComment, _TAG.XPAuthor, _TAG.XPKeywords, _TAG.XPSubject
# These describe the file and not the exposure, so every program writes them anew.
_FILE_TAGS = (
    *(_TAG.ExifVersion, _TAG.FlashPixVersion, _TAG.ComponentsConfiguration, _TAG.ColorSpace),
    *(_TAG.ExifImageWidth, _TAG.ExifImageHeight, _TAG.CompressedBitsPerPixel, ExifTags.IFD.Interop),
)
_XMP_NOTE = re.compile(rb'<rdf:li(?: xml:lang="[^"]*")?>([^<]+)<|(?:Rating|Label)(?:="|>)([^"<]+)')
_NO_NOTE = re.compile(r"Software|date:.*|XML:com\.adobe\.xmp|Raw profile type (exif|icc|APP1)")
_PNG_DEPTH_OFFSET = 24
_VIDEO = re.compile(rb"ftyp(mp4|isom|qt  )")
_OPENERS: dict[str, Callable[[io.BytesIO], Picture]] = {
    "JPEG": JpegImageFile,
    "PNG": PngImageFile,
    "TIFF": TiffImageFile,
}


class FileFacts(NamedTuple):
    """What would be lost with a file.

    Attributes:
        size: The full width and height, upright.
        frames: Its pages or frames. The video of a motion photo counts as one.
        is_deep: Whether it has over 8 bits a sample.
        has_transparency: Whether any pixel is not opaque.
        has_profile: Whether it has a colour profile other than sRGB.
        camera: The camera's make, its settings, and the time and place, by EXIF's names.
        notes: Captions, keywords, ratings and the like.
        step: The mean step to which its coarse DCT coefficients are rounded: 0 if it is lossless,
            and None if that is unknown.
    """

    format: str
    size: Size
    frames: int
    is_deep: bool
    has_transparency: bool
    has_profile: bool
    camera: dict[str, str]
    notes: frozenset[str]
    step: float | None


class ImageFile:
    """A file that had this SHA-256. If it has changed, reading it raises `UnreadableImageError`."""

    def __init__(self, path: str, digest: bytes, rendering: Rendering | None = None) -> None:
        self.path, self.digest, self._rendering = path, digest, rendering or Rendering()

    @cached_property
    def facts(self) -> FileFacts:
        """Its facts. A file whose facts Pillow cannot read counts as deep, and so is kept."""
        content = self._content()
        try:
            return _facts(content)
        except Exception:
            height, width, _ = self.pixels().shape
            return FileFacts("", (width, height), 1, True, False, False, {}, frozenset(), None)

    def pixels(self, max_side: int = 0) -> Array:
        """Return its first frame as H×W×3 uint8, reduced to `max_side` unless that is 0."""
        # An ordinary picture is compared whole, or a difference in another band would be missed.
        content = self._content()
        is_chosen = self._rendering and decode_samples(content) is not None
        rendering = self._rendering if is_chosen else Rendering()
        return reduced_image(content, max_side, rendering).to_look_at().pixels

    def _content(self) -> bytes:
        content, _ = read_file(self.path)
        if hashlib.sha256(content).digest() != self.digest:
            raise UnreadableImageError(f"{self.path} has changed since it was first read")
        return content


def _facts(content: bytes) -> FileFacts:
    kind = format_of(content) or ""
    picture = _OPENERS.get(kind, identify)(io.BytesIO(content))
    exif = picture.getexif()
    camera = {_TAG(tag).name: exif[tag] for tag in _CAMERA_TAGS if tag in exif}
    for folder, names in (
        (ExifTags.IFD.Exif, ExifTags.TAGS),
        (ExifTags.IFD.GPSInfo, ExifTags.GPSTAGS),
    ):
        tags = exif.get_ifd(folder).items()
        camera |= {names.get(tag, str(tag)): value for tag, value in tags if tag not in _FILE_TAGS}
    frames = getattr(picture, "n_frames", 1)
    if kind == "JPEG":  # Further pictures, such as a gain map, and videos follow the first.
        frames += "mp" in picture.info or bool(_VIDEO.search(content))
    return FileFacts(
        picture.format or kind,
        picture.size if kind == "TIFF" else turned(picture.size, upright_turn(picture)),
        frames,
        _is_deep(picture, content),
        picture.has_transparency_data and _shows_through(picture),
        not is_srgb(picture),
        {name: str(value).strip("\0 ") for name, value in camera.items()},
        _notes(picture),
        _step(picture, content),
    )


def _shows_through(picture: Picture) -> bool:
    return bool(np.min(picture.convert("RGBA").getchannel("A").getextrema()) < 255)


def _is_deep(picture: Picture, content: bytes) -> bool:
    match picture.format:
        case "PNG":
            bits = content[_PNG_DEPTH_OFFSET]
        case "TIFF":
            return decode_samples(content) is not None
        case "AVIF":
            bits = imagecodecs.avif_info(content)["bitspersample"]
        case "PPM":  # Its samples take one byte each, or else two or more.
            bits = 8 * (len(content) // (math.prod(picture.size) * len(picture.getbands())))
        case _:
            bits = picture.info.get("bit_depth", 8)
    return bool(bits > 8)


def _notes(picture: Picture) -> frozenset[str]:
    exif, info = picture.getexif(), picture.info
    notes = [exif.get(tag) for tag in (*_NOTE_TAGS, *_WINDOWS_TAGS)]
    notes += [info.get("comment"), info.get("photoshop", {}).get(0x0404)]  # The latter is IPTC.
    notes += map(b"".join, _XMP_NOTE.findall(info.get("xmp") or b""))
    if isinstance(picture, PngImageFile):
        notes += [text for key, text in picture.text.items() if not _NO_NOTE.fullmatch(key)]
    texts = (
        note.decode("latin-1") if isinstance(note, bytes) else str(note or "") for note in notes
    )
    return frozenset(text.strip("\0 ") for text in texts) - {""}


def _step(picture: Picture, content: bytes) -> float | None:
    if isinstance(picture, JpegImageFile) and picture.quantization:
        return float(
            np.reshape(picture.quantization[min(picture.quantization)], (8, 8))[:4, :4].mean()
        )
    is_lossless = picture.format in ("PNG", "BMP", "PPM") or content[12:16] == b"VP8L"
    is_plain_tiff = picture.format == "TIFF" and "jpeg" not in picture.info.get("compression", "")
    return 0 if (is_lossless or is_plain_tiff) and picture.mode != "P" else None
