"""A photo as the descriptors receive it, with what each makes of it."""

from typing import NamedTuple

from featfw.features.describe import checked_values
from featfw.features.describer import Describer
from featfw.features.record import Record
from featfw.images.decode import ImageLike
from featfw.images.image import Image, with_remarks
from featfw.support.arrays import Array
from featfw.support.threads import serial_blas


class Inspected(NamedTuple):
    """A photo at the working size, and each descriptor's values and remarks."""

    path: str
    image: Image
    values: list[Array]
    remarks: list[list[str]]


def inspect_photo(describer: Describer, source: ImageLike, path: str) -> Inspected:
    """Describe a photo, or raise `UnreadableImageError` with the reason."""
    image = describer.image(Record.of(source))
    with serial_blas:
        found = [with_remarks(checked_values, d, image, path) for d in describer.descriptors]
    return Inspected(path, image, [values for values, _ in found], [notes for _, notes in found])
