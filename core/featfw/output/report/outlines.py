"""Regions drawn on their picture."""

from collections.abc import Sequence

import numpy as np
from PIL import Image as Pillow

from featfw.images.image import Image
from featfw.images.opening import content_of, reduced_image
from featfw.images.regions import Box, MarkedPicture, Regions
from featfw.images.rendering import Rendering
from featfw.support.arrays import Array

type Colour = Sequence[int]

YELLOW = 255, 214, 0
OVERVIEW_SIDE = 1024

# A close-up has this share of a region's longer side around it, and at least so many pixels.
_MARGIN, _LEAST_MARGIN = 0.2, 6
_LINE, _CLOSE_LINE = 2, 4
# A tinted region that is smaller than this on the page gets no outline, which would hide it.
_LEAST_OUTLINED = 20


def close_up(picture: Image, regions: Regions, index: int, side: int) -> Array:
    """Return one region, outlined in its surroundings."""
    _, x, y, width, height = regions.box(index)
    margin = max(_LEAST_MARGIN, round(_MARGIN * max(width, height)))
    left, top = max(0, x - margin), max(0, y - margin)
    right, bottom = min(picture.width, x + width + margin), min(picture.height, y + height + margin)
    window = Box(0, left, top, right - left, bottom - top)
    canvas = _at_size(picture.cut(window).reduced(side), side)
    _draw(canvas, window, regions, index, YELLOW, 0, _CLOSE_LINE)
    return np.asarray(canvas)


def overview(
    picture: MarkedPicture, rendering: Rendering, colours: Sequence[Colour | None], tint: float = 0
) -> Array:
    """Return a picture with each region that has a colour outlined in it, and tinted so much."""
    image = reduced_image(content_of(picture.source), OVERVIEW_SIDE, rendering)
    canvas, regions = _at_size(image, OVERVIEW_SIDE), Regions.unpacked(picture.packed)
    for index, colour in enumerate(colours):
        if colour:
            _draw(canvas, Box(0, 0, 0, *picture.size), regions, index, colour, tint, _LINE)
    return np.asarray(canvas)


def _at_size(image: Image, side: int) -> Pillow.Image:
    """Enlarge an image to this longer side, so that thin outlines can follow its pixels."""
    scale = side / max(image.width, image.height)
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    picture = Pillow.fromarray(image.to_look_at().pixels)
    return picture.resize(size, Pillow.Resampling.BICUBIC)


def _draw(
    canvas: Pillow.Image,
    window: Box,
    regions: Regions,
    index: int,
    colour: Colour,
    tint: float,
    line: int,
) -> None:
    """Draw a region on a canvas that shows this window of its picture."""
    box, mask = regions.box(index), regions.mask(index)
    top, rows = _covered(box.y - window.y, box.height, canvas.height / window.height)
    left, columns = _covered(box.x - window.x, box.width, canvas.width / window.width)
    inside = np.ones((len(rows), len(columns)), bool) if mask is None else mask[rows][:, columns]
    opacity = inside * np.uint8(round(255 * tint))
    if not tint or min(inside.shape) >= _LEAST_OUTLINED:
        padded, step = np.pad(inside, line), 2 * line
        across, down = padded[line:-line], padded[:, line:-line]
        is_deep = across[:, step:] & across[:, :-step] & down[step:] & down[:-step]
        opacity[inside & ~is_deep] = 255
    canvas.paste(tuple(colour), (left, top), Pillow.fromarray(opacity))


def _covered(start: int, length: int, scale: float) -> tuple[int, Array]:
    """Return the canvas's first pixel that shows a stretch, and the stretch's pixel for each."""
    first = int(start * scale)
    stop = max(first + 1, int((start + length) * scale))
    own = (np.arange(first, stop) + 0.5) / scale - start
    return first, own.astype(int).clip(0, length - 1)
