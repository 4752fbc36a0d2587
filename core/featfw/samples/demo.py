"""Synthetic rooms and landscapes, drawn from a seed, for trying featfw without any photos."""

import operator
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from featfw.support.threads import ordered_map

IMAGES_PER_CLASS = 150
_WIDTH, _HEIGHT = 192, 144

Color = tuple[int, ...]


class _Painter:
    """Draws in coordinates from 0 to 1, with colours varied at random."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.between = random.uniform
        self.picture = Image.new("RGB", (_WIDTH, _HEIGHT))
        self._draw = ImageDraw.Draw(self.picture)

    def color(self, *choices: Color, spread: float = 25) -> Color:
        base = choices[self.random.integers(len(choices))]
        return tuple(int(v) for v in np.clip(self.random.normal(base, spread), 0, 255))

    def polygon(self, points: list[tuple[float, float]], color: Color) -> None:
        self._draw.polygon([(x * _WIDTH, y * _HEIGHT) for x, y in points], color)

    def box(self, x: float, y: float, width: float, height: float, color: Color) -> None:
        self.polygon([(x, y), (x + width, y), (x + width, y + height), (x, y + height)], color)

    def landscape(self) -> None:
        skies = (120, 170, 230), (195, 200, 205), (225, 175, 140)
        self.box(0, 0, 1, 1, self.color(*skies))
        for level in np.sort(self.between(0.2, 0.85, 3)):
            ridge = level + np.cumsum(self.random.normal(0, self.between(0, 0.03), 17))
            outline = [*zip(np.linspace(0, 1, 17), ridge, strict=True), (1, 1), (0, 1)]
            self.polygon(outline, self.color((80, 125, 65), (160, 135, 95), (110, 115, 125)))
        for _ in range(self.random.integers(4)):
            self.plant()
        for _ in range(self.random.poisson(1.3)):
            self.block()

    def room(self) -> None:
        wall = self.color((215, 200, 175), (190, 195, 200), (150, 180, 210))
        left, right, floor = self.between(-0.2, 0.3), self.between(0.7, 1.2), self.between(0.5, 0.8)
        self.box(0, 0, 1, 1, tuple(int(0.8 * v) for v in wall))
        self.box(left, 0, right - left, floor, wall)
        boards = self.color((140, 105, 70), (120, 120, 120), (95, 125, 85))
        self.polygon([(left, floor), (right, floor), (right + 0.4, 1), (left - 0.4, 1)], boards)
        for _ in range(self.random.integers(3)):
            pane = self.color((150, 190, 235), (90, 80, 70))
            top, width, height = self.between(0.1, 0.3, 3)
            self.box(self.between(0, 0.8), top, width, height, pane)
        for _ in range(self.random.poisson(2.5)):
            self.block()
        for _ in range(self.random.poisson(0.7)):
            self.plant()

    def block(self) -> None:
        """A cupboard or a house."""
        color = self.color((150, 110, 80), (170, 170, 165), spread=40)
        width, height = self.between(0.1, 0.35, 2)
        self.box(self.between(0, 0.85), self.between(0.35, 0.7), width, height, color)

    def plant(self) -> None:
        x, y, size = self.between(0, 1), self.between(0.6, 0.95), self.between(0.05, 0.14)
        self.box(x - 0.01, y - size, 0.02, size, self.color((85, 60, 40)))
        crown = [(x - size, y - size), (x + size, y - size), (x, y - 4 * size)]
        self.polygon(crown, self.color((50, 105, 50)))

    def photograph(self) -> Callable[[], Image.Image]:
        """Choose a part of the picture, a tilt, a softness and a light. The result applies them."""
        zoom = self.between(0.4, 0.85)
        left, top = self.between(0.07, 0.93 - zoom, 2)
        box = left * _WIDTH, top * _HEIGHT, (left + zoom) * _WIDTH, (top + zoom) * _HEIGHT
        tilt, softness = self.between(-5, 5), self.between(0, 1)
        light = self.between(0.6, 1.1) * self.between(0.9, 1.1, 3)
        grain = self.random.normal(0, self.between(1, 6), (_HEIGHT, _WIDTH))

        def develop() -> Image.Image:
            tilted = self.picture.rotate(tilt, Image.Resampling.BILINEAR)
            soft = tilted.resize(tilted.size, box=box).filter(ImageFilter.BoxBlur(softness))
            lit = (np.asarray(band) * gain for band, gain in zip(soft.split(), light, strict=True))
            bands = ((band + grain).clip(0, 255).astype(np.uint8) for band in lit)
            return Image.merge("RGB", list(map(Image.fromarray, bands)))

        return develop


def draw_scenes(
    seed: int, images_per_class: int, jobs: int = 1
) -> Iterator[tuple[str, Image.Image]]:
    """Yield the rooms and then the landscapes, each with the name of its class."""
    random = np.random.default_rng(seed)
    names = ["indoor"] * images_per_class + ["outdoor"] * images_per_class

    def paint(name: str) -> Callable[[], Image.Image]:
        painter = _Painter(random)
        if name == "indoor":
            painter.room()
        else:
            painter.landscape()
        return painter.photograph()

    # Every random choice is made on this thread, so the pictures do not depend on `jobs`.
    return zip(names, ordered_map(operator.call, map(paint, names), jobs), strict=True)


def draw_demo(
    folder: Path, seed: int, images_per_class: int = IMAGES_PER_CLASS, jobs: int = 1
) -> None:
    """Write `indoor/` and `outdoor/` into `folder`."""
    for number, (name, picture) in enumerate(draw_scenes(seed, images_per_class, jobs)):
        (folder / name).mkdir(parents=True, exist_ok=True)
        picture.save(folder / name / f"{number:03}.jpg", quality=90)
