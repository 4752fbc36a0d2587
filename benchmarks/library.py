"""Print how well `similar` finds photos of the same class, and how well familiarity works."""

import argparse
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import featfw
from featfw.learning.familiarity import UNFAMILIAR
from featfw.samples.folders.walk import find_images
from measure import print_heading, print_machine, print_row
from non_photos import KINDS, non_photos

DEEP = ["deep"] if find_spec("onnxruntime") else []
SEARCHES = [
    {"preset": "search"},
    *({"preset": name} for name in DEEP),
    {"preset": "fast"},
    {"preset": "paper-mpeg7"},
    {"descriptors": "csd"},
]


def class_of(path):
    return Path(path).parent.name


def search_quality(folder, *, preset=None, descriptors=None, rerank=False):
    """Let each photo query all the others. Return the mean average precision, and that at 10."""
    options = {"presets": preset, "descriptors": descriptors, "rerank": rerank, "copies": "bytes"}
    (row,) = featfw.compare(
        folder, task="search", runtime=featfw.Runtime(cache=True), **options
    ).rows
    return row.scores["map"], row.scores["precision_at_10"]


def search(options):
    print_heading(f"Search in `{options.search_in}`", "mAP", "Precision at 10")
    for comparing in SEARCHES:
        figures = search_quality(options.data / options.search_in, **comparing)
        print_row(f"`{next(iter(comparing.values()))}`", *(f"{figure:.3f}" for figure in figures))
    print()


def familiarity(options):
    """Train on five of the eight classes of sun8, for three choices of them."""
    train, test = (np.array(find_images(options.data / "sun8" / p)) for p in ("train", "test"))
    labels, truth = (np.array(list(map(class_of, paths))) for paths in (train, test))
    others = non_photos(30, seed=1).values()

    def flagged(shares):
        return np.mean(shares < UNFAMILIAR)

    print_heading("Familiarity", "ROC AUC", "Trained classes", "Other classes", *KINDS)
    for preset in ["accurate", *DEEP]:
        rows = []
        for seed in range(3):
            classes = np.random.default_rng(seed).choice(np.unique(labels), 5, replace=False)
            kept, known = np.isin(labels, classes), np.isin(truth, classes)
            model = featfw.ImageClassifier(preset, cache=True).fit(train[kept], labels[kept])
            shares = model.familiarity(test)
            groups = shares[known], shares[~known], *map(model.familiarity, others)
            rows.append([roc_auc_score(known, shares), *map(flagged, groups)])
        auc, *rates = np.mean(rows, axis=0)
        print_row(f"`{preset}`", f"{auc:.3f}", *(f"{rate:.1%}" for rate in rates))
    ready = featfw.load()
    photos = [
        p for name in ("sun", "places") for p in find_images(options.data / f"{name}-inout/test")
    ]
    trained, *rates = (f"{flagged(ready.familiarity(group)):.1%}" for group in (photos, *others))
    print_row("The ready model", "–", trained, "–", *rates)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the measuring sets")
    parser.add_argument("--only", choices=("search", "familiarity"))
    parser.add_argument("--search-in", default="corel", help="a folder of class folders in it")
    options = parser.parse_args()
    print_machine()
    for part in (search, familiarity):
        if options.only in (None, part.__name__):
            part(options)
