"""Time descriptors and classifiers on inputs that nothing was tuned to, to find gaps."""

import argparse
import logging
import time
from pathlib import Path

import numpy as np
from PIL import Image

import featfw
from featfw.images.decode import load_pixels
from featfw.registry.lookup import Registry
from measure import (
    best_times,
    print_heading,
    print_machine,
    print_row,
    sample_files,
)
from per_image import describer

SIZES = ((64, 64), (256, 256), (333, 517), (5000, 1), (6000, 4000))


def names(kind):
    return [
        e.name
        for e in Registry().entries
        if e.kind == kind and e.name not in ("dinov2", "siglip", "onnx")
    ]


def descriptors(files):
    print_heading("`describe`, ms", *(f"{width}×{height}" for width, height in SIZES))
    pixels = [load_pixels(file, 512) for file in files[:20]]
    sized = [np.asarray(Image.fromarray(pixels[0]).resize(size)) for size in SIZES]
    for name in names("descriptor"):
        describe = describer(pixels, specs=name)
        print_row(
            f"`{name}`", *(f"{1000 * t:.2f}" for t in best_times(*((describe, [p]) for p in sized)))
        )


def classifiers(files):
    cases = ((50, 2), (1500, 2), (1500, 50))
    print_heading("`ImageClassifier.fit`, s", *(f"{n} images, {k} classes" for n, k in cases))
    for name in names("classifier"):
        cells = []
        for count, classes in cases:
            chosen = [files[n * len(files) // count] for n in range(count)]
            classifier, start = (
                featfw.ImageClassifier("paper-mpeg7", classifier=name),
                time.perf_counter(),
            )
            classifier.fit(chosen, np.arange(count) * classes // count)
            cells.append(f"{time.perf_counter() - start:.1f}")
        print_row(f"`{name}`", *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of 1,500 photos or more")
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # The made-up classes split some copies.
    photos = sample_files(options.data, 1500)
    print_machine()
    descriptors(photos)
    print()
    classifiers(photos)
