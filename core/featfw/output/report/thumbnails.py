"""Small pictures of photos and of regions. They are made from bare pixels, without metadata."""

import io
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from PIL import Image as Pillow

from featfw.cache.keys import core_key
from featfw.cache.table import CacheTable
from featfw.features.record import Record, records_of
from featfw.images.decode import ImageLike
from featfw.images.opening import content_of, reduced_image
from featfw.images.region import Region, Source
from featfw.images.rendering import Rendering
from featfw.output.report.outlines import close_up
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError
from featfw.support.runtime import Runtime

THUMBNAIL_SIDE = 240
MOST_PICTURES = 30_000
"""A page's size is mostly thumbnails, and it holds no more than this."""

_SMALL_SIDE, _MANY_PICTURES = 128, 2000


def cached_thumbnails(
    paths: Sequence[str],
    rendering: Rendering,
    runtime: Runtime,
    digests: Sequence[bytes] | None = None,
    side: int = 0,
) -> list[bytes]:
    """Return a thumbnail of each photo. Unless their `side` is given, many are smaller than few.

    They are cached under `digests`, or else under the files' signatures if all have one.
    """
    side = side or (_SMALL_SIDE if len(paths) > _MANY_PICTURES else THUMBNAIL_SIDE)
    subjects = digests or [Record.of(path).signature for path in paths]
    if not all(subjects):
        subjects, runtime = list(map(os.fsencode, paths)), replace(runtime, cache=False)
    cached = CacheTable(core_key(("thumbnail", side, rendering)), runtime, "features")
    return cached.get_or_compute(subjects, lambda r: _whole(paths[r], side, rendering), "Drawing")


def thumbnails(sources: Sequence[Source], rendering: Rendering) -> list[bytes]:
    """Return a JPEG of each photo, or of each region in its surroundings; b"" if it has gone."""
    jpegs = [b""] * len(sources)
    # The regions of one picture are drawn together, so that it is decoded once.
    keys = [id(source.picture) if isinstance(source, Region) else 0 for source in sources]
    rows = sorted(range(len(sources)), key=keys.__getitem__)
    for row, record in zip(rows, records_of(sources[row] for row in rows), strict=True):
        if not (record.shared and record.region):
            jpegs[row] = _whole(record.source, THUMBNAIL_SIDE, rendering)
            continue
        with suppress(UnreadableImageError):
            picture, regions = record.shared.opened(rendering)
            jpegs[row] = jpeg_of(close_up(picture, regions, record.region.index, THUMBNAIL_SIDE))
    return jpegs


def jpeg_of(pixels: Array, quality: int = 70) -> bytes:
    """Return pixels as a JPEG."""
    jpeg = io.BytesIO()
    Pillow.fromarray(pixels).save(jpeg, "JPEG", quality=quality, optimize=True)
    return jpeg.getvalue()


def _whole(photo: ImageLike, side: int, rendering: Rendering) -> bytes:
    try:
        return jpeg_of(reduced_image(content_of(photo), side, rendering).to_look_at().pixels)
    except UnreadableImageError:
        return b""
