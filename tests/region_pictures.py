"""Pictures with regions, and the files that mark them."""

import numpy as np
from PIL import Image

import featfw
from helpers import noise, save


def ellipse(height=64, width=64, radii=(24, 10), degrees=0, centre=None):
    y, x = np.indices((height, width)) - np.reshape(centre or (height / 2, width / 2), (2, 1, 1))
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.hypot((x * cos + y * sin) / radii[0], (y * cos - x * sin) / radii[1]) <= 1


def two_objects(values=(3, 7), dtype=np.uint8):
    """A label image of 40×60. `TWO_BOXES` are its regions' boxes."""
    labels = np.zeros((40, 60), dtype)
    labels[ellipse(40, 60, (9, 6), centre=(10, 12))] = values[0]
    labels[25:35, 30:50] = values[1]
    return labels


TWO_BOXES = [(3, 4, 19, 13), (30, 25, 20, 10)]


def pictures(folder, *names):
    """Save a picture of 40×60 under each name."""
    for seed, name in enumerate(names):
        save(folder / name, noise(40, 60, seed))
    return folder


def boxes_of(images, **options):
    return [tuple(region.box) for region in featfw.find_regions(images, **options)]


def cell_fields(root, count=8, seed=0):
    """Fields of red and blue cells in `images`, with their `masks` and the table `boxes.csv`."""
    random, rows = np.random.default_rng(seed), ["path,label,x,y,width,height"]
    for number in range(count):
        pixels, labels = noise(64, 96, 100 * seed + number) // 4, np.zeros((64, 96), np.uint8)
        for cell, (row, column) in enumerate(np.ndindex(2, 3), 1):
            inside = ellipse(
                64, 96, (12, 8), random.uniform(0, 180), (32 * row + 16, 32 * column + 16)
            )
            kind = (cell + number) % 2
            pixels[inside, 2 * kind] += 150
            labels[inside] = cell
            rows.append(f"{number}.png,{('red', 'blue')[kind]},{32 * column},{32 * row},32,32")
        save(root / "images" / f"{number}.png", pixels)
        save(root / "masks" / f"{number}_mask.png", Image.fromarray(labels))
    (root / "boxes.csv").write_text("\n".join(rows))
    return root
