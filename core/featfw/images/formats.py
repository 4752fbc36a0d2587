"""Which files are photographs, and which of those Pillow can decode."""

import struct
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import BinaryIO, TypeAlias

from PIL import Image as Pillow
from PIL.ImageFile import ImageFile

# What opens a format, and what tells from a file's first bytes whether it may be of that format.
Opener: TypeAlias = tuple[Callable[..., ImageFile], Callable[[bytes], bool | str] | None]

_PLUGINS = {"JPEG": "Jpeg", "PNG": "Png"}
_RARER_PLUGINS = {
    "WEBP": "WebP",
    "AVIF": "Avif",
    "TIFF": "Tiff",
    "BMP": "Bmp",
    "GIF": "Gif",
    "PPM": "Ppm",
}

READABLE_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .pjpeg .pjp .mpo .png .apng .webp .avif .avifs .heic .heif .hif "  # noqa: SIM905
    ".tif .tiff .bmp .gif .ppm .pgm .pbm .pnm".split()
)
# Most raw formats are TIFF inside, and Pillow would silently read their tiny preview.
RAW_SUFFIXES = frozenset(
    ".3fr .arw .cr2 .cr3 .crw .dcr .dng .erf .iiq .kdc .mef .mos .mrw .nef .nrw .orf .pef "  # noqa: SIM905
    ".raf .raw .rw2 .rwl .sr2 .srf .srw .x3f".split()
)
UNSUPPORTED_SUFFIXES = frozenset(
    ".jxl .jp2 .j2k .jxr .psd .xcf .tga .pcx .exr .hdr .qoi".split()  # noqa: SIM905
)
IMAGE_SUFFIXES = READABLE_SUFFIXES | RAW_SUFFIXES | UNSUPPORTED_SUFFIXES

_JPEG_XL_SIGNATURES = (b"\xff\x0a", b"\0\0\0\x0cJXL ")


def identify(stream: BinaryIO) -> ImageFile:
    """Open an image by its content, whatever its name, reading only the header.

    Other formats stay closed: Pillow would hand some, such as EPS, to outside programs. The
    openers are called directly, because `PIL.Image.open` applies the user's pixel limit.
    """
    head = stream.read(16)
    for openers in (_common_openers, _rarer_openers):
        for open_format, accepts in openers():
            # In place of True, a format that this Pillow was built without answers with a text.
            if accepts is None or accepts(head) is True:
                stream.seek(0)
                # These are the errors by which an opener says that the file is not its own.
                with suppress(SyntaxError, IndexError, TypeError, struct.error):
                    return open_format(stream, "")
    if not head:
        raise ValueError("the file is empty")
    if head.startswith(_JPEG_XL_SIGNATURES):
        raise ValueError("JPEG XL is not supported; convert it to JPEG or PNG")
    if head.startswith(b"\xff\xd8"):
        raise ValueError("a JPEG that is damaged, or of a rare kind such as 12-bit")
    raise ValueError("not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP, GIF or PPM image, or damaged")


@cache
def _common_openers() -> list[Opener]:
    return _pillow_openers(_PLUGINS)


@cache
def _rarer_openers() -> list[Opener]:
    # It is not registered with Pillow, so that the user's own `Image.open` accepts what it did.
    from pillow_heif import HeifImageFile, is_supported

    return [*_pillow_openers(_RARER_PLUGINS), (HeifImageFile, is_supported)]


def _pillow_openers(plugins: dict[str, str]) -> list[Opener]:
    for module in plugins.values():
        import_module(f"PIL.{module}ImagePlugin")
    return [Pillow.OPEN[name] for name in plugins]
