"""Decoding: every input becomes upright 8-bit sRGB, no larger than the working size."""

import os
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeGuard

import numpy as np
from PIL import Image as Pillow

from featfw.images import code_points
from featfw.images.color import flatten, to_srgb
from featfw.images.formats import (
    HEAD_BYTES,
    RAW_SUFFIXES,
    UNSUPPORTED_SUFFIXES,
    check_suffix,
    format_of,
)
from featfw.images.geometry import Header, Loaded, reduced_size, upright_turn
from featfw.images.loading import (
    check_header,
    load_header,
    load_picture,
    load_samples,
    load_unconverted,
)
from featfw.images.memory import one_decode
from featfw.images.rendering import Rendering
from featfw.images.streams import Buffer, OpenFile, read_open_file
from featfw.support.arrays import Array
from featfw.support.errors import AmbiguousSamplesError, UnreadableImageError, UsageError

# An image that is still in a file format, and one in any form.
type Encoded = str | os.PathLike[str] | Buffer | OpenFile
type ImageLike = Encoded | Pillow.Image | Array

ACCEPTED = (
    "An image is a path, bytes, an open binary file, a PIL image, "
    "a uint8 array of shape H×W, H×W×3 or H×W×4, or an array of H×W×bands other numbers"
)

_CHECK_HEADER_FIRST_BYTES = 2**25
_DOUBTFUL_SUFFIXES = RAW_SUFFIXES | UNSUPPORTED_SUFFIXES
_SPECIAL_FILES = {
    stat.S_IFIFO: "a pipe",
    stat.S_IFSOCK: "a socket",
    stat.S_IFCHR: "a device",
    stat.S_IFBLK: "a device",
}
_LOADING_LOCKS = [threading.Lock() for _ in range(256)]


def load_pixels(image: ImageLike, max_side: int = 0) -> Array:
    """Return the H×W×3 uint8 pixels of an image in any form. A `max_side` of 0 keeps them all."""
    if isinstance(image, np.ndarray):
        return _from_array(image, max_side)
    if isinstance(image, Pillow.Image):
        return _from_pillow(image, max_side)
    if not is_encoded(image):
        raise TypeError(f"{ACCEPTED}; not {type(image).__name__}.")
    with naming(image):
        return decode(read_encoded(image), max_side)


@contextmanager
def naming(image: object) -> Iterator[None]:
    """Within the block, put an image's name before the reason why it cannot be read."""
    try:
        yield
    except UnreadableImageError as error:
        if str(error).startswith("Cannot read "):
            raise
        raise error.naming(name_of(image) or "the image") from error


def is_encoded(image: object) -> TypeGuard[Encoded]:
    """Return whether an image is a path, bytes or an open file."""
    return isinstance(image, str | os.PathLike | Buffer) or hasattr(image, "read")


def is_image_like(image: object) -> bool:
    """Return whether something is of a type that can hold an image."""
    return is_encoded(image) or isinstance(image, Pillow.Image | np.ndarray)


def name_of(image: object) -> str:
    """Return an image's path, or the name of its open file, or else an empty string."""
    if isinstance(image, str | os.PathLike):
        return str(image)
    name = getattr(image, "name", "")
    return str(name) if isinstance(name, str | os.PathLike) else ""


def read_encoded(image: Encoded) -> bytes:
    """Return the bytes of a path, buffer or open file, as often as they are asked for."""
    if isinstance(image, str | os.PathLike):
        return read_file(image)[0]
    if isinstance(image, Buffer):
        return bytes(image)
    try:
        content = read_open_file(image)
        if (suffix := Path(name_of(image)).suffix.lower()) in _DOUBTFUL_SUFFIXES:
            check_suffix(content[:HEAD_BYTES], suffix)
    except TypeError, MemoryError:
        raise
    except Exception as error:  # Archives and downloads have their own types of error.
        raise UnreadableImageError(str(error) or type(error).__name__) from error
    return content


def read_file(path: str | os.PathLike[str]) -> tuple[bytes, os.stat_result]:
    """Return the bytes of an image file, and its status when it was opened.

    If it cannot be read, raise `UnreadableImageError` with the reason.
    """
    suffix = os.path.splitext(path)[1].lower()  # noqa: PTH122 (no Path object per image)
    try:
        size = _file_size(path)
        if size > _CHECK_HEADER_FIRST_BYTES or suffix in _DOUBTFUL_SUFFIXES:
            with Path(path).open("rb") as stream, _reasons():
                if suffix in _DOUBTFUL_SUFFIXES:
                    check_suffix(stream.read(HEAD_BYTES), suffix)
                    stream.seek(0)
                check_header(stream)
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            status = os.fstat(file.fileno())
            return file.readall(), status
    except OSError as error:
        raise UnreadableImageError(error.strerror or str(error)) from error


def decode(content: bytes, max_side: int) -> Array:
    """Return the pixels of a file's first frame, or raise `UnreadableImageError` to say why."""
    with _reasons(), one_decode():
        loaded = load_picture(content, max_side)
        pixels = _normalise(loaded) if isinstance(loaded, Loaded) else loaded
        del loaded  # The full picture must be gone before its memory is handed on.
        return pixels


def read_header(content: bytes) -> Header:
    """Return what a file says of its picture, or raise `UnreadableImageError` to say why not."""
    with _reasons():
        return load_header(content)


def decode_samples(content: bytes) -> Array | None:
    """Return H×W×bands in a file's own numbers, or None if it is an ordinary 8-bit picture."""
    with _reasons(), one_decode():
        return load_samples(content)


def decode_unconverted(content: bytes) -> Array:
    """Return H×W×bands as a file stores them, but upright: no palette or profile is applied."""
    with _reasons(), one_decode():
        return load_unconverted(content)


def has_image_header(path: str) -> bool:
    """Return whether a file starts like an image that featfw reads, or like a camera's raw file."""
    try:
        _file_size(path)
        with Path(path).open("rb") as stream:
            return format_of(stream.read(HEAD_BYTES)) is not None
    except OSError:
        return False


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
    except MemoryError, UnreadableImageError:
        raise
    except (Pillow.DecompressionBombError, Pillow.DecompressionBombWarning) as error:
        # Pillow's readers of WebP, TIFF and some GIFs apply its limit themselves.
        raise UnreadableImageError("over Pillow's limit, PIL.Image.MAX_IMAGE_PIXELS") from error
    except Exception as error:
        raise UnreadableImageError(" ".join(str(error).split()) or "damaged") from error


def _normalise(loaded: Loaded) -> Array:
    picture, size, turn, box = loaded
    profile, points = picture.info.get("icc_profile"), code_points.code_points_of(picture.info)
    # Colour is converted last, on the fewest pixels. But in HDR the page would be blinding white.
    if points and picture.has_transparency_data:
        picture, points = code_points.convert(picture, points), None
    flat = flatten(picture)
    if flat.size != size:
        flat = flat.resize(size, Pillow.Resampling.BICUBIC, box, reducing_gap=2)
    if turn is not None:
        flat = flat.transpose(turn)
    return np.asarray(code_points.convert(flat, points) if points else to_srgb(flat, profile))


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
            turn = upright_turn(picture)
            if picture.mode == "P":  # Converting it would write its transparency into its palette.
                picture = picture.copy()
    except UnreadableImageError as error:
        # Pillow gives a reason for damage, but none for this.
        is_unexplained = not str(error.__cause__)
        reason = "its file was closed before its pixels were loaded" if is_unexplained else error
        raise UnreadableImageError(reason).naming(name or "a PIL image") from error
    try:
        return _normalise(Loaded(picture, reduced_size(picture.size, max_side), turn))
    except AmbiguousSamplesError:
        raise
    except ValueError as error:
        raise UsageError(f"Cannot use {name or 'a PIL image'}: {error}") from error


def checked_array(array: Array) -> Array:
    """Return an array if it can hold a picture's samples, or else say what is accepted."""
    if np.ma.is_masked(array):
        raise UsageError(
            "A masked array's mask would be ignored. Give its data, and its region as mask=."
        )
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{ACCEPTED}; not an array of {array.dtype}.")
    is_channels_first = array.ndim == 3 and len(array) <= 4 < min(array.shape[1:])
    if array.ndim not in (2, 3) or not array.size or is_channels_first:
        raise UsageError(f"{ACCEPTED}, channels last; not an array of shape {array.shape}.")
    return array


def _from_array(array: Array, max_side: int) -> Array:
    if checked_array(array).dtype != np.uint8 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        array = Rendering().apply(np.atleast_3d(array), has_depth=False)  # It says what is missing.
    size = array.shape[1], array.shape[0]
    reduced = reduced_size(size, max_side)
    if array.shape[2:] == (3,) and reduced == size:
        return array
    picture = Pillow.fromarray(array[..., 0] if array.shape[2:] == (1,) else array)
    return _normalise(Loaded(picture, reduced))
