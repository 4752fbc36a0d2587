"""Generated pictures of what libraries hold besides photographs: blanks, screens and pages.

They only show a model which way those lie from its photos, so words are mere dashes.
"""

from functools import cache

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from featfw.support.arrays import Array

_EACH = 16
_CANVAS = 512  # The longer side. It is halved in the end, which smooths the edges.


@cache
def non_photos() -> list[Array]:
    """Return the pixels of some pictures of each kind."""
    random = np.random.default_rng(0)
    return [draw(random) for draw in (_blank, _screen, _page) for _ in range(_EACH)]


def _blank(random: np.random.Generator) -> Array:
    level = random.choice([0, 255, random.uniform(0, 60), random.uniform(0, 255)])
    color = level + random.choice([0, 0, 50]) * random.normal(size=3)
    picture = Image.new("RGB", (_CANVAS, _CANVAS * 3 // 4), _rgb(color))
    return _finished(picture, random, is_captured=random.random() < 0.7)


def _screen(random: np.random.Generator) -> Array:
    size = (_CANVAS, _CANVAS * 5 // 8) if random.random() < 0.6 else (_CANVAS // 2, _CANVAS)
    ground = random.choice([255, random.uniform(225, 255), random.uniform(0, 50)])
    picture = Image.new("RGB", size, _rgb(np.full(3, ground)))
    draw, corner = ImageDraw.Draw(picture), np.array(size)
    for _ in range(random.integers(2, 14)):  # Bars and panels reach an edge, and buttons do not.
        start = random.uniform(-0.4, 0.9, 2) * corner
        end = start + random.choice([0.04, 0.1, 0.25, 1.5], 2) * corner
        is_grey = random.random() < 0.6
        color = np.full(3, ground + random.normal(0, 20)) if is_grey else random.uniform(0, 255, 3)
        draw.rectangle([*start, *end], _rgb(color))
    for _ in range(random.integers(1, 5)):
        start = random.uniform(0, 0.4, 2) * corner
        _write(draw, start, start + random.uniform(0.2, 0.8, 2) * corner, 255 - int(ground), random)
    return _finished(picture, random, is_captured=False)


def _page(random: np.random.Generator) -> Array:
    size = np.array([_CANVAS * 3 // 4, _CANVAS])
    paper = _rgb(random.uniform(205, 265) - random.uniform(0, 1) ** 2 * np.array([0, 15, 50]))
    picture = Image.new("RGB", tuple(size.tolist()), paper)
    start, end = random.uniform(0.04, 0.15, 2) * size, random.uniform([0.8, 0.5], 0.96) * size
    _write(ImageDraw.Draw(picture), start, end, random.uniform(0, 110), random)
    picture = picture.rotate(random.normal(0, 1.5), Image.Resampling.BILINEAR, fillcolor=paper)
    return _finished(picture, random, is_captured=random.random() < 0.8)


def _write(
    draw: ImageDraw.ImageDraw, start: Array, end: Array, ink: float, random: np.random.Generator
) -> None:
    """Fill a box with lines of strokes, which come in words."""
    height, raggedness = random.uniform(2, 8), random.choice([0.05, 0.8])
    for y in np.arange(start[1], end[1], height * random.uniform(2, 3.5)):
        right = end[0] - raggedness * random.random() * (end[0] - start[0])
        lefts = np.arange(start[0], right, max(2, 0.7 * height))
        lefts = lefts[random.random(len(lefts)) < 0.82 * (random.random() < 0.9)]
        tops = y - random.choice([0, 0, height / 2], len(lefts))
        for left, top in zip(lefts.tolist(), tops.tolist(), strict=True):
            draw.line([left, top, left, y + height], (round(ink),) * 3, round(height / 4 + 0.5))


def _finished(picture: Image.Image, random: np.random.Generator, *, is_captured: bool) -> Array:
    """Reduce a picture. One from a camera or a scanner is also soft, grainy and unevenly lit."""
    if not is_captured:
        return np.asarray(picture.reduce(2))
    pixels = np.asarray(picture.reduce(2).filter(ImageFilter.GaussianBlur(random.uniform(0, 0.6))))
    y, x = np.indices(pixels.shape[:2])[..., None] / _CANVAS
    light = 1 - random.uniform(0, 0.3) * x - random.uniform(0, 0.3) * y
    grain = random.normal(0, random.choice([0.3, 1, 3]), x.shape)
    return np.asarray((pixels * light + grain).clip(0, 255), np.uint8)


def _rgb(color: Array) -> tuple[int, ...]:
    return tuple(color.clip(0, 255).astype(int).tolist())
