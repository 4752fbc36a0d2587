"""One sample, with all that is known of how it was described."""

from typing import NamedTuple

from featfw.features.describe import checked_values
from featfw.features.describer import Describer
from featfw.features.record import Record
from featfw.images.image import Image, with_remarks
from featfw.images.regions import Box
from featfw.support.arrays import Array
from featfw.support.threads import serial_blas


class Inspected(NamedTuple):
    """A photo or a region at the working size, and each descriptor's values and remarks.

    Attributes:
        seen: The image that each descriptor was given.
    """

    path: str
    image: Image
    values: list[Array]
    remarks: list[list[str]]
    seen: list[Image]
    box: Box | None


def inspect_sample(describer: Describer, record: Record) -> Inspected:
    """Describe a sample, or raise `UnreadableImageError` with the reason."""
    images, descriptors, path = describer.images(record), describer.descriptors, record.name
    seen = list(map(images.seen_by, descriptors))
    with serial_blas:
        found = [
            with_remarks(checked_values, *pair, path)
            for pair in zip(descriptors, seen, strict=True)
        ]
    values, remarks = map(list, zip(*found, strict=True))
    return Inspected(path, images.at_least().to_look_at(), values, remarks, seen, record.box)
