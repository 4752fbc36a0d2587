"""Measuring objects beside cp_measure, on nuclei and on what nothing was tuned to.

python benchmarks/objects.py DATA/nuclei
"""

import sys
from functools import partial
from pathlib import Path

import cp_measure.bulk
import numpy as np
import tifffile
from threadpoolctl import threadpool_limits

import featfw
from measure import best_times, print_heading, print_machine, print_row

PEERS = {
    "geometry": ("sizeshape", "feret"),
    "intensity": ("intensity",),
    "haralick": ("texture",),
    "zernike": ("zernike",),
}
OTHERS = "hu", "region-shape", "fourier", "string-cuts"


def nuclei(folder, times=4):
    """Return the picture tiled, with distinct labels from 1 up."""
    picture, labels = (
        tifffile.imread(Path(folder, kind, "field.tif")) for kind in ("images", "masks")
    )
    numbers = np.unique(labels, return_inverse=True)[1].reshape(labels.shape)
    tiles = [numbers + n * numbers.max() * (numbers > 0) for n in range(times**2)]
    grid = np.block([tiles[row * times : (row + 1) * times] for row in range(times)])
    return np.tile(picture, (times, times)), grid.astype(np.int32)


def grid_of(stamp, across, down):
    """Return a label image with a numbered copy of a mask in each cell."""
    return np.kron(np.arange(1, across * down + 1, dtype=np.int32).reshape(down, across), stamp)


def disc(radius):
    return np.hypot(*(np.indices((2 * radius + 2,) * 2) - radius)) <= radius


def untuned_cases():
    random = np.random.default_rng(0)
    y, x = np.indices((2000, 2000), np.int32)
    return {
        "100,000 of 5 pixels": grid_of(disc(1), 400, 250),
        "10 of 450 pixels": grid_of(disc(12), 5, 2),
        "2 of 5 megapixels": grid_of(disc(1262), 2, 1),
        "1,000 diagonal lines": np.where((x + y) % 4 == 1, (x + y) // 4 + 1, 0),
        "400 ragged ones": grid_of(disc(40), 20, 20) * (random.random((1640, 1640)) < 0.6),
    }


def ours(spec, picture, labels):
    return lambda _: featfw.describe_regions(picture, labels, spec, range=(0, 255))


def theirs(names, shares, labels):
    functions = cp_measure.bulk.get_core_measurements()
    return lambda _: [functions[name](labels, shares) for name in names]


def main(folder):
    print_machine()
    cp_measure.set_accelerator("numba")
    picture, labels = nuclei(folder)
    print_heading("µs an object", "featfw", "cp_measure", "Ratio")
    for spec, names in PEERS.items():
        works = ours(spec, picture, labels), theirs(names, picture / 255, labels)
        own, peer = np.array(best_times(*((work, [0]) for work in works), rounds=7)) / labels.max()
        print_row(f"`{spec}`", f"{1e6 * own:.1f}", f"{1e6 * peer:.0f}", f"{peer / own:.1f}×")
    print()
    print_heading("ms for all objects", *(f"`{spec}`" for spec in [*PEERS, *OTHERS]))
    cases = {"2,000 nuclei": labels, **untuned_cases()}
    for name, labels in cases.items():
        picture = np.random.default_rng(0).integers(0, 200, labels.shape, np.uint16)
        works = map(partial(ours, picture=picture, labels=labels), [*PEERS, *OTHERS])
        times = best_times(*((work, [0]) for work in works), rounds=2)
        print_row(name, *(f"{1e3 * time:,.{time < 0.01:d}f}" for time in times))


if __name__ == "__main__":
    with threadpool_limits(1):
        main(sys.argv[1])
