"""TIFF: tifffile tells the variety, and it or Pillow decodes, whichever gets that variety right.

Pillow knows palettes, YCbCr and Lab. tifffile returns samples of any
type and layout as they are stored, and their meaning is applied here.
"""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL import Image as Pillow
from PIL.TiffImagePlugin import TiffImageFile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, SAMPLEFORMAT, TiffPage

from featfw.images import depth
from featfw.images.formats import RAW_REASON
from featfw.images.geometry import (
    MAX_MEGAPIXELS,
    Header,
    Loaded,
    check_size,
    reduced_size,
    turn_for,
    turned_array,
)
from featfw.images.memory import BYTES_PER_PIXEL, reserve
from featfw.images.quiet import quiet_decoders
from featfw.images.strict import StrictFile
from featfw.support.arrays import Array
from featfw.support.text import counted

_MODES: dict[int, str] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.SEPARATED: "CMYK",
}
_NUMBERS: dict[int, str] = {
    SAMPLEFORMAT.UINT: "integers",
    SAMPLEFORMAT.INT: "signed integers",
    SAMPLEFORMAT.IEEEFP: "floating-point numbers",
}
# These are the tags CFARepeatPatternDim, CFAPattern, DNGVersion and DNGPrivateData.
_RAW_TAGS = (33421, 33422, 50706, 50740)
# These are the compressions of Sony, Samsung, Nikon, Kodak and Pentax.
_RAW_COMPRESSIONS = (32767, 32769, 32770, 32772, 34713, 65000, 65535)
_PAGES_SEARCHED = 8
_MOST_SAMPLES = 4 * MAX_MEGAPIXELS * 10**6
# An alpha channel is fully opaque in at least this share of a picture.
_OPAQUE_SHARE = 0.02
# No compression packs more than about this many bytes into one.
_BEST_RATIO = 2**15

_DAMAGED = "a TIFF whose header is truncated or damaged"


def check_header(stream: BinaryIO) -> None:
    """Refuse a raw file, or a picture that is too large."""
    with _first_page(stream):
        pass


def read_header(content: bytes) -> Header:
    """Return what the first page says."""
    with io.BytesIO(content) as stream, _first_page(stream) as page:
        size = page.imagewidth, page.imagelength
        return Header(size, _turn(page), _MODES.get(page.photometric) == "L")


def load(content: bytes, max_side: int) -> Loaded | Array:
    """Decode the first page of a TIFF, or raise an error that names its variety."""
    # tifffile's objects refer to one another, so an open stream would keep the content for long.
    with io.BytesIO(content) as stream, _first_page(stream) as page:
        if _has_other_bands(page):
            bands = _bands(page)
            raise depth.ambiguous(f"it has {bands.shape[2]} bands", bands)
        _reserve(page, min(4, page.samplesperpixel))
        if _suits_pillow(page):
            with suppress(SyntaxError, Pillow.DecompressionBombError):
                picture = TiffImageFile(file := StrictFile(content))
                file.load(picture)  # Pillow turns a TIFF upright while it loads.
                return Loaded(picture, reduced_size(picture.size, max_side))
        return _from_samples(page, max_side)


def stored_samples(content: bytes) -> Array | None:
    """Return all the bands as they are stored, or None if they are just an ordinary picture's."""
    with io.BytesIO(content) as stream, _first_page(stream) as page:
        if page.photometric not in _MODES or page.sampleformat not in _NUMBERS:
            return None
        has_extras = page.samplesperpixel > len(_MODES[page.photometric])
        is_deep = np.max(page.bitspersample) > 8 or page.sampleformat != SAMPLEFORMAT.UINT
        return _bands(page) if is_deep or has_extras or _channel_pages(page) else None


def unconverted(content: bytes) -> Array:
    """Return all the bands as they are stored, whatever they stand for."""
    with io.BytesIO(content) as stream, _first_page(stream) as page:
        return _bands(page)


def _turn(page: TiffPage) -> Pillow.Transpose | None:
    return turn_for(page.tags.valueof("Orientation", 1))


def _reserve(page: TiffPage, bands: int) -> None:
    pixels = page.imagewidth * page.imagelength
    sample_bytes = math.ceil(np.max(page.bitspersample) / 8)
    if pixels * bands > _MOST_SAMPLES:
        raise ValueError(f"over the limit of {_MOST_SAMPLES:,} samples in all its bands")
    reserve(pixels * max(BYTES_PER_PIXEL, 2 * bands) * sample_bytes)


def _channel_pages(page: TiffPage) -> tifffile.TiffPageSeries | None:
    """Return the series of pages that hold a picture's channels, if it has them on several."""
    file = page.parent
    if not (file.is_ome or file.is_imagej or file.is_shaped):
        return None
    series = file.series[0]
    lengths = dict(zip(series.axes, series.shape, strict=True))
    for axis, name in (("Z", "depth"), ("T", "time")):
        if lengths.get(axis, 1) > 1:
            raise ValueError(
                f"it is a stack in {name}, of {lengths[axis]} planes; save one of them"
            )
    # Q is an axis without a name. Pages in colour are taken for frames, of which the first counts.
    has_channels = lengths.get("C", 1) > 1 or (
        lengths.get("Q", 1) > 1 and page.samplesperpixel == 1
    )
    return series if has_channels and len(series) > 1 else None


def _has_other_bands(page: TiffPage) -> bool:
    """Return whether there are bands besides the colours and their opacity."""
    if _channel_pages(page):
        return True
    if not (mode := _MODES.get(page.photometric)) or page.samplesperpixel <= len(mode):
        return False
    if page.samplesperpixel > len(mode) + 1:
        return True
    if page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):
        return False
    # Programs call any further band an alpha. But a true one is fully opaque somewhere.
    extra = depth.some_finite(_planes(page)[..., -1])
    if not extra.size or not np.ptp(extra):
        return False
    top = 1 if extra.dtype.kind == "f" else 2 ** int(extra.max()).bit_length() - 1
    is_opaque_somewhere = np.mean(np.isclose(extra, float(top), 1e-9, 0)) >= _OPAQUE_SHARE
    return page.extrasamples[:1] == (EXTRASAMPLE.UNSPECIFIED,) or not is_opaque_somewhere


def _bands(page: TiffPage) -> Array:
    """Return every band, upright, as H×W×bands."""
    if (series := _channel_pages(page)) is None:
        _reserve(page, page.samplesperpixel)
        return turned_array(_planes(page), _turn(page))
    _reserve(page, series.size // (page.imagewidth * page.imagelength))
    stored = series.asarray(maxworkers=1)
    stored = np.moveaxis(stored, (series.axes.index("Y"), series.axes.index("X")), (0, 1))
    return turned_array(stored.reshape(*stored.shape[:2], -1), _turn(page))


def _planes(page: TiffPage) -> Array:
    """Return the samples of one page as H×W×samples."""
    stored = page.asarray(squeeze=False, maxworkers=1)[:, 0]  # Planes × H × W × samples.
    samples = np.moveaxis(stored, 0, 2).reshape(page.imagelength, page.imagewidth, -1)
    return np.asarray(samples.view(np.uint8) if samples.dtype == bool else samples)


@contextmanager
def _first_page(stream: BinaryIO) -> Iterator[TiffPage]:
    with quiet_decoders():
        stream.seek(0)
        try:
            # For these microscopes' formats, tifffile would read every page at once.
            file = tifffile.TiffFile(stream, is_lsm=False, is_ndpi=False, is_scanimage=False)
            page = file.pages.first
        except Exception as error:
            raise ValueError(_DAMAGED) from error
        _check_not_a_preview(page)
        _check_layout(page, file.filehandle.size)
        yield page


def _check_not_a_preview(first: TiffPage) -> None:
    """Most raw files are TIFFs, with a small preview first and the sensor's data further on."""
    pages: list[Any] = [first]
    with suppress(Exception):  # Damage to other pages leaves the first one readable.
        pages += islice(first.parent.pages, _PAGES_SEARCHED)
        pages += islice(first.pages or [], _PAGES_SEARCHED)
    for page in pages:
        if (
            page.photometric in (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
            or page.compression in _RAW_COMPRESSIONS
            or any(tag in page.tags for tag in _RAW_TAGS)
        ):
            raise ValueError(RAW_REASON)
    if first.is_reduced and first.subifds:
        raise ValueError(RAW_REASON)
    if first.is_reduced and any(page.imagewidth > first.imagewidth for page in pages):
        raise ValueError("a TIFF that starts with a preview, as raw files do; export it as JPEG")


def _check_layout(page: TiffPage, file_bytes: int) -> None:
    """Refuse sizes that the file cannot fill. Both decoders would leave missing strips black."""
    sizes = page.imagewidth, page.imagelength, page.tilewidth, page.tilelength, page.tiledepth
    if not all(isinstance(number, int) for number in (*sizes, page.samplesperpixel)):
        raise ValueError(_DAMAGED)
    bits = page.samplesperpixel * int(np.max(page.bitspersample))
    ratio = 1 if page.compression == COMPRESSION.NONE else _BEST_RATIO
    capacity = 8 * file_bytes * ratio / max(1, bits)
    check_size((page.imagewidth, page.imagelength), capacity)
    if page.is_tiled:
        check_size((page.tilewidth, page.tilelength * page.tiledepth), capacity)
    if page.imagedepth != 1:
        raise ValueError("a TIFF that holds a volume is not supported; save one slice")
    # Old-style JPEG keeps its data elsewhere, and YCbCr may have a third of the usual samples.
    if page.compression != COMPRESSION.OJPEG and (
        len(page.dataoffsets) < math.prod(page.chunked)
        or page.imagewidth * page.imagelength > capacity * (1 + 2 * page.is_subsampled)
    ):
        raise ValueError("truncated or damaged: part of the picture is missing")


def _suits_pillow(page: TiffPage) -> bool:
    """Return whether Pillow reads this variety correctly, if it opens it at all."""
    if page.bitspersample not in (1, 2, 4, 8) or page.sampleformat != SAMPLEFORMAT.UINT:
        return False
    is_interleaved = page.planarconfig == PLANARCONFIG.CONTIG
    if page.photometric == PHOTOMETRIC.YCBCR and page.compression == COMPRESSION.NONE:
        return is_interleaved and not page.is_subsampled
    if page.photometric in _MODES:
        # Pillow warns of pictures over its own limit, which is lower than featfw's.
        is_large = page.imagewidth * page.imagelength > (Pillow.MAX_IMAGE_PIXELS or math.inf)
        return is_interleaved and not is_large
    # In separate planes, Pillow misreads an alpha channel beside other extra samples.
    return is_interleaved or len(page.extrasamples) == 1 or not any(page.extrasamples)


def _from_samples(page: TiffPage, max_side: int) -> Loaded | Array:
    mode = _MODES.get(page.photometric)
    if not mode or page.sampleformat not in _NUMBERS or page.samplesperpixel < len(mode):
        raise ValueError(_unsupported(page))
    largest = page.tags.valueof("MaxSampleValue") or page.tags.valueof("SMaxSampleValue")
    declared = depth.declared_white(largest)
    if page.bitspersample in (1, 2, 4, 10, 12, 14):
        declared = 2**page.bitspersample - 1
    extra_count = page.samplesperpixel - len(mode)
    extras = list(page.extrasamples) or [EXTRASAMPLE.UNASSALPHA] * extra_count
    samples, profile = _planes(page), page.tags.valueof("InterColorProfile")
    size = reduced_size((page.imagewidth, page.imagelength), max_side)
    is_plain = samples.dtype == np.uint8 and mode == "RGB" and not (extras or declared or profile)
    if is_plain and size == samples.shape[1::-1]:
        return turned_array(samples, _turn(page))
    picture = _picture(samples, page.photometric, extras, declared)
    picture.info["icc_profile"] = profile
    return Loaded(picture, size, _turn(page))


def _picture(samples: Array, photometric: int, extras: list[Any], declared: int) -> Pillow.Image:
    """Return H×W×C samples as an 8-bit picture. `extras` says what follows the colours."""
    mode, size = _MODES[photometric], (samples.shape[1], samples.shape[0])
    colours = samples[..., 0] if mode == "L" else samples[..., : len(mode)]
    white = depth.white_level(colours, declared)
    pixels = depth.to_eight_bits(colours, white).reshape(size[1], size[0], -1)
    for index, extra in enumerate(extras[: samples.shape[2] - len(mode)], len(mode)):
        if extra == EXTRASAMPLE.UNSPECIFIED:
            continue
        alpha = depth.alpha_to_eight_bits(samples[..., index], white)
        premultiplied = extra == EXTRASAMPLE.ASSOCALPHA
        if photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB):
            mode, pixels = mode + ("a" if premultiplied else "A"), np.dstack([pixels, alpha])
        elif not premultiplied:  # These samples measure ink, and a white page adds none.
            pixels = (pixels * (alpha / np.float32(255)) + 0.5).astype(np.uint8)
        break
    if photometric == PHOTOMETRIC.MINISWHITE:
        pixels = 255 - pixels
    return Pillow.frombytes(mode, size, pixels.tobytes())


def _unsupported(page: TiffPage) -> str:
    bands = counted(page.samplesperpixel, "band")
    numbers = _NUMBERS.get(page.sampleformat, "complex or untyped numbers")
    traits = [
        f"{name} {getattr(value, 'name', value)}"
        for name, value in [("colour model", page.photometric), ("compression", page.compression)]
    ]
    if page.planarconfig == PLANARCONFIG.SEPARATE:
        traits.append("separate planes")
    return (
        f"a TIFF with {bands} of {page.bitspersample}-bit {numbers} ({', '.join(traits)}) "
        "is not supported; save it as 8- or 16-bit RGB"
    )
