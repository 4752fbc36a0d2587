"""How large a picture may be, the size that it is reduced to, and which way up it goes."""

from contextlib import suppress
from typing import NamedTuple

from PIL import ExifTags
from PIL import Image as Pillow

from featfw.support.arrays import Array

type Size = tuple[int, int]

MAX_MEGAPIXELS = 256

# A picture of up to this many pixels costs little memory, so its header is simply believed.
_BELIEVED_PIXELS = 2**22
_UPRIGHT = {
    2: Pillow.Transpose.FLIP_LEFT_RIGHT,
    3: Pillow.Transpose.ROTATE_180,
    4: Pillow.Transpose.FLIP_TOP_BOTTOM,
    5: Pillow.Transpose.TRANSPOSE,
    6: Pillow.Transpose.ROTATE_270,
    7: Pillow.Transpose.TRANSVERSE,
    8: Pillow.Transpose.ROTATE_90,
}


class Loaded(NamedTuple):
    """A decoded picture, and what remains to be done to its shape.

    Attributes:
        picture: The pixels as they are stored, with their colour profile in `info`.
        size: The size to reduce them to.
        turn: What then makes them upright.
        box: The part of `picture` that is not padding, if any is.
    """

    picture: Pillow.Image
    size: Size
    turn: Pillow.Transpose | None = None
    box: tuple[float, float, float, float] | None = None


class Header(NamedTuple):
    """What a file says of its picture: its stored size, what makes it upright, and its colour."""

    size: Size
    turn: Pillow.Transpose | None
    is_grey: bool

    @property
    def upright_size(self) -> Size:
        """The size that a viewer shows."""
        return turned(self.size, self.turn)


def check_size(size: Size, capacity: float = float("inf")) -> None:
    """Refuse a size over featfw's limit, or over the `capacity` in pixels of so short a file.

    This comes before decoding, so that a damaged header cannot claim gigabytes of memory.
    """
    width, height = size
    if width * height > MAX_MEGAPIXELS * 10**6:
        raise ValueError(f"over the limit of {MAX_MEGAPIXELS} megapixels")
    if min(size) < 1 or width * height > max(capacity, _BELIEVED_PIXELS):
        raise ValueError(f"truncated or damaged: it cannot hold {width}×{height} pixels")


def reduced_size(size: Size, max_side: int) -> Size:
    """Return the size whose longer side is at most `max_side`. A `max_side` of 0 keeps the size."""
    if not max_side or max(size) <= max_side:
        return size
    width, height = (max(1, round(side * max_side / max(size))) for side in size)
    return width, height


def turned(size: Size, turn: Pillow.Transpose | None) -> Size:
    """Return the size that a picture has after a turn or flip."""
    on_its_side = turn in [_UPRIGHT[orientation] for orientation in (5, 6, 7, 8)]
    return (size[1], size[0]) if on_its_side else size


def turned_array(array: Array, turn: Pillow.Transpose | None) -> Array:
    """Return a view of an array of pixels after a turn or flip."""
    way = Pillow.Transpose
    if turned((0, 1), turn) != (0, 1):
        array = array.swapaxes(0, 1)
    if turn in (way.FLIP_TOP_BOTTOM, way.ROTATE_180, way.ROTATE_90, way.TRANSVERSE):
        array = array[::-1]
    if turn in (way.FLIP_LEFT_RIGHT, way.ROTATE_180, way.ROTATE_270, way.TRANSVERSE):
        array = array[:, ::-1]
    return array


def turn_for(orientation: int) -> Pillow.Transpose | None:
    """Return the turn or flip that one of EXIF's orientations asks for."""
    return _UPRIGHT.get(orientation)


def upright_turn(picture: Pillow.Image) -> Pillow.Transpose | None:
    """Return the turn or flip that a picture's EXIF or XMP data ask for."""
    with suppress(Exception):  # Damaged EXIF data does not make the pixels unreadable.
        exif = picture.getexif()
        if picture.format == "AVIF":
            # Only its container may turn it. Pillow reports that as EXIF data, but would add XMP's.
            exif = Pillow.Exif()
            exif.load(picture.info.get("exif", b""))
        return turn_for(exif.get(ExifTags.Base.Orientation, 1))
    return None
