"""Drawn pictures for the tests of near copies, and collections that tempt a detector to err."""

import io
import runpy

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from helpers import ROOT

EDITS = runpy.run_path(str(ROOT / "benchmarks" / "copy_edits.py"))["EDITS"]
SIZE = (256, 192)


def generator(*seed):
    return np.random.default_rng([int(part) for part in seed])


def scatter(picture, random, count, box, largest):
    """Draw shapes of many sizes and colours with their centres in a box, large ones first."""
    draw = ImageDraw.Draw(picture)
    for radius in np.sort(largest * random.uniform(0.02, 1, count) ** 2 + 2)[::-1]:
        centre = random.uniform(box[:2], box[2:])
        corners = centre + random.uniform(-radius, radius, (4, 2))
        draw.polygon(corners.ravel().tolist(), tuple(random.integers(20, 236, 3).tolist()))
    return picture


def clouds(seed, size=SIZE, cells=5, contrast=60):
    values = 128 + generator(1, seed).uniform(-contrast, contrast, (cells, cells, 3))
    return Image.fromarray(values.astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)


def scene(seed, size=SIZE):
    shapes = size[0] * size[1] // 400
    picture = scatter(clouds(seed, size), generator(2, seed), shapes, (0, 0, *size), 45)
    return picture.filter(ImageFilter.GaussianBlur(0.6))


def edited(picture, edit, seed=0):
    return EDITS[edit](picture, generator(3, seed, list(EDITS).index(edit)))


def photographed(picture, seed):
    """Add what differs between two exposures: sensor noise and compression."""
    noisy = np.asarray(picture) + generator(4, seed).integers(-3, 4, (*picture.size[::-1], 1))
    Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG")
    return Image.open(file).convert("RGB")


def with_subject(backdrop, seed, radius, shift=0):
    """Put a subject of about this radius somewhere along the ground."""
    random = generator(5, seed)
    x, y = random.uniform(0.2, 0.8) * backdrop.width, random.uniform(0.35, 0.75) * backdrop.height
    box = np.array([x + shift, y] * 2) + np.array([-1, -1, 1, 1]) * radius / 2
    return photographed(scatter(backdrop.copy(), random, 30, box, radius), seed)


def camera_trap(count, radius=32):
    backdrop = scene(900)
    return [with_subject(backdrop, seed, radius) for seed in range(count)]


def products(count):
    """Different things in the middle of one table, before one wall."""
    backdrop = Image.new("RGB", SIZE, "white")
    ImageDraw.Draw(backdrop).rectangle((20, 140, 236, 175), "tan", "black")
    box = (100, 60, 156, 130)
    return [scatter(backdrop.copy(), generator(6, seed), 40, box, 30) for seed in range(count)]


def watermarked(count, draw_picture=scene):
    """Different pictures with the same border and the same bold caption."""
    framed = (ImageOps.expand(draw_picture(seed), 14, "white") for seed in range(count))
    return [edited(picture, "caption") for picture in framed]


def watermarked_skies(count):
    return watermarked(count, lambda seed: clouds(seed, cells=4, contrast=40))


def write(picture, seed, box, size):
    random, draw = generator(7, seed), ImageDraw.Draw(picture)
    for y in range(box[1], box[3], size * 3 // 2):
        letters = random.choice(list("etaoinshrdlumwp   "), 2 * (box[2] - box[0]) // size)
        draw.text((box[0], y), "".join(letters), "black", font_size=size)
    return picture


def pages(count):
    """Full lines of different text under one letterhead."""
    paper = Image.new("RGB", (362, 512), "white")
    paper.paste(scene(901, (280, 50)), (40, 20))
    return [write(paper.copy(), seed, (40, 90, 320, 480), 12) for seed in range(count)]


def screenshots(count):
    """One window with a toolbar and a menu, showing different text and a different picture."""
    window = Image.new("RGB", (512, 320), "white")
    window.paste(scene(902, (512, 40)))
    ImageDraw.Draw(window).rectangle((0, 40, 110, 320), "silver")
    write(window, 903, (8, 50, 90, 300), 14)
    shots = [write(window.copy(), seed, (130, 60, 340, 300), 12) for seed in range(count)]
    for seed, shot in enumerate(shots):
        shot.paste(scene(seed, (120, 100)), (375, 60))
    return shots


def nearly_flat(count):
    """Plain colours, noise on them, and plain slopes."""
    plain = [Image.new("RGB", SIZE, (7 * seed % 256,) * 3) for seed in range(count // 3)]
    slope = Image.linear_gradient("L").resize(SIZE).convert("RGB")
    slopes = [Image.blend(picture, slope, 0.3) for picture in plain]
    return plain + [photographed(picture, seed) for seed, picture in enumerate(plain + slopes)]


def slow_pan(count, step=12):
    view = scene(904, (SIZE[0] + step * count, SIZE[1]))
    return [view.crop((step * n, 0, step * n + SIZE[0], SIZE[1])) for n in range(count)]


def time_lapse(count):
    """A still foreground under a sky that drifts by a pixel with each frame."""
    sky, ground = scene(905, (SIZE[0] + count, 70)), scene(906)
    frames = [ground.copy() for _ in range(count)]
    for n, frame in enumerate(frames):
        frame.paste(sky.crop((n, 0, n + SIZE[0], 70)))
    return frames


def invoice(template, amounts, size=(620, 880), letters=18):
    """A page whose layout and items follow from `template`, with these amounts beside them."""
    random, page = generator(8, template), Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, size[0], 90), tuple(random.integers(0, 150, 3).tolist()))
    draw.text((40, 24), "EXAMPLE SUPPLIES", "white", font_size=36)
    for row, amount in enumerate(amounts):
        y = 150 + 60 * row
        item = "".join(random.choice(list("etaoinshrdlumwp  "), 24))
        draw.text((40, y), item, "black", font_size=letters)
        draw.text((size[0] - 40, y), amount, "black", font_size=letters, anchor="ra")
        draw.line((40, y + 40, size[0] - 40, y + 40), "grey")
    return page


def garment(seed, colour, scale=1.0):
    """A shape with folds, in one colour on white."""
    random, angles = generator(9, seed), np.linspace(0, 2 * np.pi, 12, endpoint=False)
    corners = 150 + random.uniform(60, 140, 12) * scale * np.array([np.cos(angles), np.sin(angles)])
    ImageDraw.Draw(mask := Image.new("L", (300, 300))).polygon(corners.T.ravel().tolist(), 255)
    folds = Image.fromarray(random.integers(150, 255, (14, 14), np.uint8)).resize(mask.size)
    cloth = Image.fromarray((np.asarray(folds)[..., None] / 255 * colour).astype(np.uint8))
    return Image.composite(cloth, Image.new("RGB", mask.size, "white"), mask)
