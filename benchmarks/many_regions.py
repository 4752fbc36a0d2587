"""The targets for a million objects and for the tiles of a huge picture.

python benchmarks/many_regions.py DATA/nuclei
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from featfw.samples.demo import draw_scenes
from measure import FEATFW, print_heading, print_machine, print_target, usage
from objects import nuclei


def fields(folder, source, count):
    """Write pictures of 2,000 nuclei. A tag after the end of each file makes its content new."""
    for kind, array in zip(("images", "masks"), nuclei(source), strict=True):
        (folder / kind).mkdir(parents=True)
        Image.fromarray(array.astype(np.uint16)).save(first := folder / kind / "0.png")
        for number in range(1, count):
            (folder / kind / f"{number}.png").write_bytes(first.read_bytes() + number.to_bytes(4))
    options = "--descriptors", "geometry,intensity", "--output", folder / "cells.parquet"
    return [*FEATFW, "extract", folder / "images", "--masks", folder / "masks", *options]


def mosaic(path):
    """Write a JPEG of 200 megapixels."""
    scenes, whole = (
        [picture for _, picture in draw_scenes(0, 8)],
        Image.new("RGB", (16_000, 12_500)),
    )
    for number, (y, x) in enumerate(np.ndindex(13, 16)):
        whole.paste(scenes[number % 15].resize((1000, 1000)), (1000 * x, 1000 * y))
    whole.save(path, quality=90)


def main(source, scratch):
    print_machine()
    print_heading("Work", "Measured", "Target", "Met", "")
    tenth = fields(scratch / "tenth", source, 50)
    small = min(usage(tenth) for _ in range(2))
    large = usage(fields(scratch / "all", source, 500))
    detail = f"{large.seconds:.1f} s, and {small.seconds:.1f} s for 100,000"
    print_target(
        "1,000,000 objects: time", large.seconds / small.seconds, "×", most=11, detail=detail
    )
    print_target("1,000,000 objects: memory", large.megabytes, " MB", most=1000)
    mosaic(scratch / "huge.jpg")
    options = "--tiles", 128, "--report", scratch / "map.html", "--output", scratch / "tiles.csv"
    tiles = usage([*FEATFW, "predict", scratch / "huge.jpg", *options])
    detail = f"{tiles.seconds:.0f} s"
    print_target("Tiles of 200 megapixels", tiles.megabytes, " MB", most=2000, detail=detail)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
