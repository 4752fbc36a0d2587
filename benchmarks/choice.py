"""What `compare --folds 5` says of its winner where the labels are random, and so chance is right.

Each draw labels 80 pictures of noise at random, and compares all 31 subsets of five descriptors.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import featfw
from measure import print_heading, print_row

PHOTOS = 80


def winner(folder, seed, classifier):
    random = np.random.default_rng(seed)
    for number in range(PHOTOS):
        coarse = Image.fromarray(random.integers(0, 256, (8, 8, 3), np.uint8))
        (path := folder / "ab"[number % 2] / f"{number}.png").parent.mkdir(exist_ok=True)
        coarse.resize((64, 64), Image.Resampling.BICUBIC).save(path)
    options = {"combinations": True, "classifier": classifier, "folds": 5, "copies": "bytes"}
    runtime = featfw.Runtime(seed=seed, jobs=1)
    first = featfw.compare(folder, descriptors="csd,cld,ehd,scd,htd", runtime=runtime, **options)
    low, high = first.rows[0].test.interval
    return first.rows[0].cv_accuracy, first.rows[0].accuracy, low <= 0.5 <= high


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--classifier", default="knn")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        draws = [winner(Path(folder), seed, options.classifier) for seed in range(options.draws)]
    print_heading("Draws", "The score that chose it", "Its test accuracy", "Interval holds 50%")
    print_row(options.draws, *(f"{share:.1%}" for share in np.mean(draws, axis=0)))
