"""Train the indoor/outdoor model that ships in the package."""

import argparse
from pathlib import Path

import featfw
from featfw.learning.model_file import READY_MODEL
from featfw.samples.folders.data_set import read_data_set

SETS = ("sun-inout", "places-inout")
# The size of the smaller set's photos. Above it, sharpness would tell the two sets apart, and the
# model would treat a sharp photo differently from a soft one.
MAX_SIDE = 128

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {' and '.join(SETS)}")
    datasets = [read_data_set(parser.parse_args().data / name, testing=False) for name in SETS]
    paths = [path for dataset in datasets for path in dataset.sources]
    labels = [dataset.classes[label] for dataset in datasets for label in dataset.labels]
    # A linear SVM keeps one weight vector, and nothing of any single photo.
    classifier = featfw.ImageClassifier("accurate", classifier="svm-linear", max_side=MAX_SIDE)
    classifier.fit(paths, labels).save(READY_MODEL)
    print(f"Wrote {READY_MODEL.name}: {READY_MODEL.stat().st_size:,} bytes, {len(paths):,} photos.")
