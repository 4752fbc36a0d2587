"""Asking `duplicates` about a few pictures."""

import os
from pathlib import Path

from PIL import Image

import featfw
from copy_pictures import photographed, scene
from helpers import save


def verdicts(folder):
    """Return each group as {file name: relation}."""
    groups = featfw.duplicates(folder).groups
    return [{Path(copy.path).name: copy.relation for copy in group} for group in groups]


def camera_data(taken="2020:01:02 03:04:05"):
    exif = Image.Exif()
    exif[271], exif[272] = "Example", "Camera"
    exif.get_ifd(0x8769)[36867] = taken
    return exif


def original(folder, **options):
    """Save a photo as the newest file with the longest name, so that neither speaks for it."""
    picture = photographed(scene(0, (540, 410)), 0).crop((3, 3, 515, 387))
    path = save(Path(folder, "original.jpg"), picture, quality=88, **options)
    os.utime(path, (2**31, 2**31))
    with Image.open(path) as saved:
        return saved.convert("RGB")
