"""Decoding: every input becomes upright 8-bit sRGB, no larger than the working size."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeAlias

import numpy as np
from PIL import ExifTags, ImageFile
from PIL import Image as Pillow

from featfw.images.color import align_transparent_key, flatten, to_srgb
from featfw.images.formats import RAW_SUFFIXES, UNSUPPORTED_SUFFIXES, identify
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError, UsageError
from featfw.support.threads import SharedContext

ImageLike: TypeAlias = str | os.PathLike[str] | Pillow.Image | Array

MAX_MEGAPIXELS = 256
ACCEPTED = "An image is a path, a PIL image, or a uint8 array of shape H×W, H×W×3 or H×W×4"

_CHECK_HEADER_FIRST_BYTES = 2**25
_UPRIGHT = {
    2: Pillow.Transpose.FLIP_LEFT_RIGHT,
    3: Pillow.Transpose.ROTATE_180,
    4: Pillow.Transpose.FLIP_TOP_BOTTOM,
    5: Pillow.Transpose.TRANSPOSE,
    6: Pillow.Transpose.ROTATE_270,
    7: Pillow.Transpose.TRANSVERSE,
    8: Pillow.Transpose.ROTATE_90,
}


@contextmanager
def _own_limits() -> Iterator[None]:
    """Pillow's limit refuses 200-megapixel phone photos; `_open` applies ours in its place.

    With the larger block, a picture at the working size is copied out in one piece.
    """
    saved = Pillow.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, ImageFile.MAXBLOCK
    Pillow.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 10**6
    ImageFile.LOAD_TRUNCATED_IMAGES, ImageFile.MAXBLOCK = False, max(2**18, ImageFile.MAXBLOCK)
    try:
        yield
    finally:
        Pillow.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, ImageFile.MAXBLOCK = saved


pillow_limits = SharedContext(_own_limits)


def load_pixels(image: ImageLike, max_side: int = 0) -> Array:
    """Return the H×W×3 uint8 pixels of a path, PIL image or array. A `max_side` of 0 keeps all."""
    if isinstance(image, np.ndarray):
        return _from_array(image, max_side)
    if isinstance(image, Pillow.Image):
        if not (image.width and image.height):
            raise UsageError(f"{ACCEPTED}, with at least one pixel.")
        return _normalise(image, _reduced_size(image.size, max_side))
    if not isinstance(image, str | os.PathLike):
        raise TypeError(f"{ACCEPTED}; not {type(image).__name__}.")
    try:
        return decode(read_file(image), max_side)
    except UnreadableImageError as error:
        raise UnreadableImageError(f"Cannot read {image}: {error}") from error


def read_file(path: str | os.PathLike[str]) -> bytes:
    """Return the bytes of an image file, or raise `UnreadableImageError` with the reason."""
    suffix = os.path.splitext(path)[1].lower()  # noqa: PTH122 (no Path object per image)
    if suffix in RAW_SUFFIXES:
        raise UnreadableImageError("camera raw files are not supported; export it as JPEG")
    if suffix in UNSUPPORTED_SUFFIXES:
        name = "JPEG XL" if suffix == ".jxl" else f"the {suffix} format"
        raise UnreadableImageError(f"{name} is not supported; convert it to JPEG or PNG")
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            if os.fstat(file.fileno()).st_size > _CHECK_HEADER_FIRST_BYTES:
                with _reasons(), pillow_limits, Path(path).open("rb") as stream:
                    _open(stream)
            return file.read()
    except OSError as error:
        raise UnreadableImageError(error.strerror or str(error)) from error


def decode(content: bytes, max_side: int) -> Array:
    """Return the pixels of a file's first frame, or raise `UnreadableImageError` to say why."""
    with _reasons(), pillow_limits:
        picture = _open(io.BytesIO(content))
        size = _reduced_size(picture.size, max_side)
        # A JPEG can be decoded at 1/2, 1/4 or 1/8 scale. Its last pixels are then partly padding.
        draft = picture.draft(None, size) if size != picture.size else None
        align_transparent_key(picture)
        picture.load()
        if not draft:  # A TIFF is turned upright while it loads.
            size = _reduced_size(picture.size, max_side)
        return _normalise(picture, size, draft[1] if draft else None)


def has_image_header(path: str) -> bool:
    """Return whether a file starts like an image that featfw reads."""
    try:
        with _reasons(), pillow_limits, Path(path).open("rb") as stream:
            identify(stream)
    except UnreadableImageError:
        return False
    return True


@contextmanager
def _reasons() -> Iterator[None]:
    """Decoders raise many types of error on bad bytes; all mean that this file is unreadable."""
    try:
        yield
    except MemoryError:
        raise
    except (Pillow.DecompressionBombError, Pillow.DecompressionBombWarning) as error:
        raise UnreadableImageError(f"over the limit of {MAX_MEGAPIXELS} megapixels") from error
    except Exception as error:
        raise UnreadableImageError(" ".join(str(error).split()) or "damaged") from error


def _open(stream: BinaryIO) -> Pillow.Image:
    picture = identify(stream)
    if picture.width * picture.height > MAX_MEGAPIXELS * 10**6:
        raise Pillow.DecompressionBombError
    return picture


def _reduced_size(size: tuple[int, int], max_side: int) -> tuple[int, int]:
    if not max_side or max(size) <= max_side:
        return size
    width, height = (max(1, round(side * max_side / max(size))) for side in size)
    return width, height


def _normalise(
    picture: Pillow.Image,
    size: tuple[int, int],
    box: tuple[float, float, float, float] | None = None,
) -> Array:
    picture.load()
    turn = None
    with suppress(Exception):  # Damaged EXIF data does not make the pixels unreadable.
        turn = _UPRIGHT.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    flat = flatten(picture)
    if flat.size != size:
        flat = flat.resize(size, Pillow.Resampling.BICUBIC, box, reducing_gap=2)
    if turn is not None:
        flat = flat.transpose(turn)
    return np.asarray(to_srgb(flat, picture.info.get("icc_profile")))


def _from_array(array: Array, max_side: int) -> Array:
    if array.dtype != np.uint8:
        raise TypeError(
            f"{ACCEPTED}; not an array of {array.dtype}. Scale it to 0…255 and cast it."
        )
    if array.shape[2:] not in ((), (1,), (3,), (4,)) or array.ndim < 2 or not array.size:
        raise UsageError(f"{ACCEPTED}, channels last; not an array of shape {array.shape}.")
    size = array.shape[1], array.shape[0]
    reduced = _reduced_size(size, max_side)
    if array.shape[2:] == (3,) and reduced == size:
        return array
    return _normalise(
        Pillow.fromarray(array[..., 0] if array.shape[2:] == (1,) else array), reduced
    )
