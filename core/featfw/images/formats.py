"""Which files are photographs, by name and by content, and what the others are."""

import re
import struct
from contextlib import suppress
from typing import BinaryIO

from PIL.ImageFile import ImageFile

READABLE_SUFFIXES = frozenset(
    ".jpg .jpeg .jpe .jfif .pjpeg .pjp .mpo .png .apng .webp .avif .avifs .heic .heif .hif "  # noqa: SIM905
    ".tif .tiff .bmp .gif .ppm .pgm .pbm .pnm".split()
)
RAW_SUFFIXES = frozenset(
    ".3fr .ari .arq .arw .bay .cr2 .cr3 .crw .cs1 .dcr .dcs .dng .drf .erf .fff .gpr .iiq "  # noqa: SIM905
    ".k25 .kc2 .kdc .mdc .mef .mos .mrw .nef .nrw .orf .ori .pef .pxn .raf .raw .rw2 .rwl .rwz "
    ".sr2 .srf .srw .sti .x3f".split()
)
UNSUPPORTED_SUFFIXES = frozenset(
    ".jxl .jp2 .j2k .jxr .psd .xcf .tga .pcx .exr .hdr .qoi".split()  # noqa: SIM905
)
IMAGE_SUFFIXES = READABLE_SUFFIXES | RAW_SUFFIXES | UNSUPPORTED_SUFFIXES

_VIDEO_SUFFIXES = (
    ".3g2 .3gp .asf .avi .flv .m2t .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .mxf .ogv .qt .vob "
    ".webm .wmv"
)
# What people keep among their photos, with a singular noun for each suffix.
OTHER_MEDIA: dict[str, str] = dict.fromkeys(_VIDEO_SUFFIXES.split(), "video") | {".pdf": "PDF"}

# How much of a file's start the functions here need to see.
HEAD_BYTES = 512

RAW_REASON = "camera raw files are not supported; export it as JPEG"
_JPEG_XL_REASON = "JPEG XL is not supported; convert it to JPEG or PNG"
_UNKNOWN_REASON = "not a JPEG, PNG, WebP, AVIF, HEIC, TIFF, BMP, GIF or PPM image, or damaged"

_SIGNATURES = re.compile(
    rb"(?P<JPEG>\xff\xd8\xff)"
    rb"|(?P<PNG>\x89PNG\r\n\x1a\n)"
    # These are the raw files of Canon (three kinds), Phase One, Olympus, Panasonic, Fujifilm,
    # Minolta and Sigma. Other makers' start exactly like a TIFF.
    rb"|(?P<RAW>II\*\0....CR\x02|....ftypcrx |II....HEAPCCDR|(II\*\0|MM\0\*)....(IIII|MMMM)..aR"
    rb"|IIR[OS]\x08\0|MMOR\0|IIU\0|FUJIFILMCCD-RAW|\0MRM|FOVb)"
    rb"|(?P<TIFF>II[*+]\0|MM\0[*+])"
    rb"|(?P<WEBP>RIFF....WEBP)"
    rb"|(?P<HEIF>....ftyp(avi[fs]|hei[cxms]|hev[cxms]|m[is]f1))"
    rb"|(?P<GIF>GIF8[79]a)"
    rb"|(?P<BMP>BM.{12}[\x0c-\x7c]\0\0\0)"
    rb"|(?P<PPM>P[1-6f]\s+[#\d])",
    re.DOTALL,
)
_OTHER_CONTENT = {
    rb"version https://(git-lfs|hawser)\.github\.com/spec/": (
        "it is a Git LFS pointer, not the image itself; fetch that with `git lfs pull`"
    ),
    rb"\xff\x0a|\0\0\0\x0cJXL ": _JPEG_XL_REASON,
    rb"\s*%PDF-": "it is a PDF, not a photo; export its pages as JPEG or PNG",
    rb"(?i)(\xef\xbb\xbf)?\s*(<(\?xml|!--).*?>\s*)*<(!doctype\s+html|html|head|body)": (
        "it is an HTML page, not a photo; perhaps its download failed"
    ),
    # These are MP4 and QuickTime, AVI, Matroska and WebM, Windows Media, Flash, Ogg Theora, MXF,
    # MPEG programs, and MPEG transport streams, whose packets start with G.
    rb"....(ftyp(?!avi|hei|hev|mif|msf|M4A)|moov|mdat|wide)|RIFF....AVI |\x1a\x45\xdf\xa3"
    rb"|\x30\x26\xb2\x75|FLV\x01|OggS.{24}\x80theora|\x06\x0e\x2b\x34|\0\0\x01[\xba\xb3]"
    rb"|(G.{187}){2}G|(....G.{187}){2}": "it is a video, not a photo",
}


def format_of(head: bytes) -> str | None:
    """Return the image format that a file's start announces. HEIF stands for HEIC and AVIF."""
    match = _SIGNATURES.match(head)
    return match.lastgroup if match else None


def why_not_an_image(head: bytes, suffix: str = "") -> str:
    """Say what a file is that no decoder takes: by its content, or failing that by its suffix."""
    if not head:
        return "the file is empty"
    if format_of(head) == "RAW":
        return RAW_REASON
    for pattern, reason in _OTHER_CONTENT.items():
        if re.match(pattern, head, re.DOTALL):
            return reason
    if suffix in RAW_SUFFIXES:
        return RAW_REASON
    if suffix == ".jxl":
        return _JPEG_XL_REASON
    if suffix in UNSUPPORTED_SUFFIXES:
        return f"the {suffix} format is not supported; convert it to JPEG or PNG"
    return _UNKNOWN_REASON


def check_suffix(head: bytes, suffix: str) -> None:
    """Refuse a file whose suffix is of an unreadable format, unless its content says otherwise."""
    found = format_of(head)
    # Some makers hide the sensor's data so well that only the suffix tells their files from TIFF.
    if found is None or (found == "TIFF" and suffix in RAW_SUFFIXES):
        raise ValueError(why_not_an_image(head, suffix))


def identify(stream: BinaryIO) -> ImageFile:
    """Open a WebP, AVIF, HEIC, BMP, GIF or PPM image, or say what the file is instead.

    Other formats stay closed: Pillow would hand some, such as EPS, to outside programs. The
    openers are called directly, because `PIL.Image.open` applies the user's pixel limit.
    """
    stream.seek(0)
    head = stream.read(HEAD_BYTES)
    for open_format in _openers(format_of(head)):
        stream.seek(0)
        # These are the errors by which an opener says that the file is not its own.
        with suppress(SyntaxError, IndexError, TypeError, struct.error):
            return open_format(stream)
    raise ValueError(why_not_an_image(head))


def _openers(kind: str | None) -> list[type[ImageFile]]:
    """Return the classes that may open a file of this format."""
    from PIL.AvifImagePlugin import AvifImageFile
    from PIL.BmpImagePlugin import BmpImageFile
    from PIL.GifImagePlugin import GifImageFile
    from PIL.PpmImagePlugin import PpmImageFile
    from PIL.WebPImagePlugin import WebPImageFile

    # It is not registered with Pillow, so that the user's own `Image.open` accepts what it did.
    from pillow_heif import HeifImageFile

    openers: dict[str | None, list[type[ImageFile]]] = {
        "WEBP": [WebPImageFile],
        "HEIF": [AvifImageFile, HeifImageFile],
        "BMP": [BmpImageFile],
        "GIF": [GifImageFile],
        "PPM": [PpmImageFile],
    }
    return openers.get(kind, [])
