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

SEARCHES = [
    *(
        {"descriptors": spec}
        for spec in ("hu", "zernike", "fourier", "region-shape", "string-cuts")
    ),
    *({"preset": name} for name in ("search", "shape")),
]


def bullseyes(paths, options):
    """Return for each shape the share of its class, itself included, among the first 40."""
    searches = featfw.similar(paths, within=paths, top=39, **options).searches
    return np.array(
        [
            (1 + sum(Path(match.path).parent == path.parent for match in search.matches)) / 20
            for path, search in zip(paths, searches, strict=True)
        ]
    )


def main(folder):
    print_machine()
    paths = sorted(Path(folder).glob("*/*.png"))
    is_tuned_on = np.unique([path.parent for path in paths], return_inverse=True)[1] % 2 == 0
    print_heading("Bullseye", "All", "Classes tuned on", "The others")
    for options in SEARCHES:
        scores = 100 * bullseyes(paths, options)
        means = scores.mean(), scores[is_tuned_on].mean(), scores[~is_tuned_on].mean()
        print_row(*options.values(), *(f"{mean:.1f}" for mean in means))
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
