"""Which files are photographs, and which of those Pillow can decode."""

from functools import cache
from importlib import import_module
from typing import BinaryIO

from PIL import Image as Pillow
from PIL import UnidentifiedImageError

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


def identify(stream: BinaryIO) -> Pillow.Image:
    """Open an image by its content, whatever its name, reading only the header.

    Other formats stay closed: Pillow would hand some, such as EPS, to outside programs.
    """
    for formats in (_common_formats, _rarer_formats):
        try:
            return Pillow.open(stream, formats=formats())
        except UnidentifiedImageError:
            continue
    stream.seek(0)
    head = stream.read(12)
    if not head:
        raise ValueError("the file is empty")
    if head.startswith(_JPEG_XL_SIGNATURES):
        raise ValueError("JPEG XL is not supported; convert it to JPEG or PNG")
    if head.startswith(b"\xff\xd8"):
        raise ValueError("a JPEG that is damaged, or of a rare kind such as 12-bit")
    raise ValueError("not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP, GIF or PPM image, or damaged")


@cache
def _common_formats() -> list[str]:
    return _import_plugins(_PLUGINS)


@cache
def _rarer_formats() -> list[str]:
    from pi_heif import register_heif_opener

    register_heif_opener()
    return [*_import_plugins(_RARER_PLUGINS), "HEIF"]


def _import_plugins(plugins: dict[str, str]) -> list[str]:
    for module in plugins.values():
        import_module(f"PIL.{module}ImagePlugin")
    return list(plugins)
