"""Decoding: every input becomes upright 8-bit sRGB, no larger than the working size."""

import os
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import ExifTags
from PIL import Image as Pillow

from featfw.images.color import flatten, to_srgb
from featfw.images.formats import RAW_SUFFIXES, UNSUPPORTED_SUFFIXES, identify
from featfw.images.loading import Box, load_picture, open_picture, reduced_size
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError, UsageError

ImageLike: TypeAlias = str | os.PathLike[str] | Pillow.Image | Array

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
_SPECIAL_FILES = {
    stat.S_IFIFO: "a pipe",
    stat.S_IFSOCK: "a socket",
    stat.S_IFCHR: "a device",
    stat.S_IFBLK: "a device",
}
_LOADING_LOCKS = [threading.Lock() for _ in range(256)]


def load_pixels(image: ImageLike, max_side: int = 0) -> Array:
    """Return the H×W×3 uint8 pixels of a path, PIL image or array. A `max_side` of 0 keeps all."""
    if isinstance(image, np.ndarray):
        return _from_array(image, max_side)
    if isinstance(image, Pillow.Image):
        return _from_pillow(image, max_side)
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
        if _file_size(path) > _CHECK_HEADER_FIRST_BYTES:
            with _reasons(), Path(path).open("rb") as stream:
                open_picture(stream)
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read()
    except OSError as error:
        raise UnreadableImageError(error.strerror or str(error)) from error


def decode(content: bytes, max_side: int) -> Array:
    """Return the pixels of a file's first frame, or raise `UnreadableImageError` to say why."""
    with _reasons():
        picture, size, box = load_picture(content, max_side)
        return _normalise(picture, size, _upright_turn(picture), box)


def has_image_header(path: str) -> bool:
    """Return whether a file starts like an image that featfw reads."""
    try:
        with _reasons():
            _file_size(path)
            with Path(path).open("rb") as stream:
                identify(stream)
    except UnreadableImageError:
        return False
    return True


def _file_size(path: str | os.PathLike[str]) -> int:
    """Return a file's size. Pipes and the like are refused, as opening one may wait for ever."""
    status = os.stat(path)  # noqa: PTH116 (no Path object per image)
    if kind := _SPECIAL_FILES.get(stat.S_IFMT(status.st_mode)):
        raise UnreadableImageError(f"it is {kind}, not a file")
    return status.st_size


@contextmanager
def _reasons() -> Iterator[None]:
    """Decoders raise many types of error on bad bytes; all mean that this file is unreadable."""
    try:
        yield
    except MemoryError:
        raise
    except (Pillow.DecompressionBombError, Pillow.DecompressionBombWarning) as error:
        # Pillow's readers of WebP and of some GIFs apply its limit themselves.
        raise UnreadableImageError("over Pillow's limit, PIL.Image.MAX_IMAGE_PIXELS") from error
    except Exception as error:
        raise UnreadableImageError(" ".join(str(error).split()) or "damaged") from error


def _upright_turn(picture: Pillow.Image) -> Pillow.Transpose | None:
    with suppress(Exception):  # Damaged EXIF data does not make the pixels unreadable.
        return _UPRIGHT.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    return None


def _normalise(
    picture: Pillow.Image,
    size: tuple[int, int],
    turn: Pillow.Transpose | None = None,
    box: Box | None = None,
) -> Array:
    flat = flatten(picture)
    if flat.size != size:
        flat = flat.resize(size, Pillow.Resampling.BICUBIC, box, reducing_gap=2)
    if turn is not None:
        flat = flat.transpose(turn)
    return np.asarray(to_srgb(flat, picture.info.get("icc_profile")))


def _from_pillow(picture: Pillow.Image, max_side: int) -> Array:
    """Return the pixels of the user's own picture, which is loaded but otherwise left as it is."""
    if not (picture.width and picture.height):
        raise UsageError(f"{ACCEPTED}, with at least one pixel.")
    # Pillow reads pixels and EXIF data on first use, which only one thread may do at a time. The
    # file's name picks the lock. Pictures without a name may share a stream, so they share a lock.
    name = os.fsdecode(getattr(picture, "filename", ""))
    try:
        with _LOADING_LOCKS[hash(name) % len(_LOADING_LOCKS)], _reasons():
            picture.load()
            turn = _upright_turn(picture)
            if picture.mode == "P":  # Converting it would write its transparency into its palette.
                picture = picture.copy()
    except UnreadableImageError as error:
        closed = getattr(picture, "tile", None) and getattr(picture, "fp", None) is None
        reason = "its file was closed before its pixels were loaded" if closed else error
        raise UnreadableImageError(f"Cannot read {name or 'a PIL image'}: {reason}") from error
    return _normalise(picture, reduced_size(picture.size, max_side), turn)


def _from_array(array: Array, max_side: int) -> Array:
    if array.dtype != np.uint8:
        raise TypeError(
            f"{ACCEPTED}; not an array of {array.dtype}. Scale it to 0…255 and cast it."
        )
    if array.shape[2:] not in ((), (1,), (3,), (4,)) or array.ndim < 2 or not array.size:
        raise UsageError(f"{ACCEPTED}, channels last; not an array of shape {array.shape}.")
    size = array.shape[1], array.shape[0]
    reduced = reduced_size(size, max_side)
    if array.shape[2:] == (3,) and reduced == size:
        return array
    return _normalise(
        Pillow.fromarray(array[..., 0] if array.shape[2:] == (1,) else array), reduced
    )
