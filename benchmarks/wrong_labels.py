"""How many of 20 swapped labels among 320 photos `run --folds 5` puts in its first 40 rows."""

import argparse
import csv
import tempfile
from pathlib import Path

import numpy as np

import featfw
from featfw.samples.folders.data_set import read_data_set
from measure import print_heading, print_row

PHOTOS, SWAPPED, FIRST, DRAWS = 320, 20, 40, 3

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="sun8")
    samples = read_data_set(parser.parse_args().data.absolute(), testing=False)
    classes = len(samples.classes)
    print_heading("Draw", f"Of {SWAPPED} wrong labels, in the first {FIRST}")
    for seed in range(DRAWS):
        random = np.random.default_rng(seed)
        by_class = (np.flatnonzero(samples.labels == label) for label in range(classes))
        rows = np.concatenate([random.permutation(r)[: PHOTOS // classes] for r in by_class])
        drawn = samples.take(random.permutation(rows))
        drawn.labels[:SWAPPED] += random.integers(1, classes, SWAPPED)
        with tempfile.TemporaryDirectory() as folder:
            table, ranked = Path(folder, "labels.csv"), Path(folder, "ranked.csv")
            with table.open("w", newline="") as file:
                lines = zip(drawn.sources, drawn.labels % classes, strict=True)
                csv.writer(file).writerows([("path", "label"), *lines])
            featfw.run(table, folds=5, predictions=ranked)
            first = [row["path"] for row in csv.DictReader(ranked.read_text().splitlines())][:FIRST]
        print_row(seed, len(set(first) & set(drawn.sources[:SWAPPED])))
