"""The bullseye on MPEG-7's shape test, and the speed of `region-shape`.

python benchmarks/shapes.py DATA/shapes

Settings were chosen on the first, third, fifth... class, with only those in the library.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import featfw
from measure import best_times, print_heading, print_machine, print_row

ROWS = {"descriptors": "hu,zernike,fourier,region-shape,string-cuts", "presets": "shape"}


def main(folder):
    print_machine()
    paths = sorted(Path(folder).glob("*/*.png"))
    print_heading("Bullseye", "All", "Classes tuned on", "The others")
    for options in (ROWS, {"presets": "shape", "rerank": True}):
        for row in featfw.compare(folder, task="search", copies="bytes", **options).rows[::-1]:
            scores = 100 * row.scores.of_each("bullseye")
            is_tuned_on = row.setting.library.labels % 2 == 0
            means = scores.mean(), scores[is_tuned_on].mean(), scores[~is_tuned_on].mean()
            label = row.pipeline.label + ", re-ranked" * row.setting.rerank
            print_row(label, *(f"{mean:.1f}" for mean in means))
    greys = [np.asarray(Image.open(path).convert("L")) for path in paths]
    given, found = best_times(
        (
            lambda pair: featfw.describe(pair[0], "region-shape", mask=pair[1]),
            [(g, g > 127) for g in greys],
        ),
        (lambda grey: featfw.describe(grey, "region-shape"), greys),
    )
    print(f"\nregion-shape: {1e3 * given:.2f} ms a mask, {1e3 * found:.2f} ms with the threshold")


if __name__ == "__main__":
    main(sys.argv[1])
