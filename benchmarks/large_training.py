"""The targets for large training sets. Run as a script, it trains once, for `usage` to watch."""

import json
import sys
import time
from pathlib import Path

import numpy as np

import featfw
from featfw.learning.fit import fit_blocks
from featfw.samples.splits import assign_folds
from featfw.samples.table import Samples
from measure import print_row, print_target, usage

DIMENSIONS = 228


def vectors(count, seed, classes=2):
    """Overlapping clusters. Two classes have 20 each, and are about as hard as indoor/outdoor."""
    fixed, random = np.random.default_rng(0), np.random.default_rng(seed)
    centres = 0.8 * fixed.normal(size=(max(40, classes), 24))
    mixing = fixed.normal(size=(24, DIMENSIONS)) / 5
    clusters = random.permutation(count) % len(centres)
    hidden = centres[clusters] + random.normal(size=(count, 24))
    noise = random.standard_normal((count, DIMENSIONS), np.float32)
    return (hidden @ mixing).astype(np.float32) + noise / 2, clusters % classes


def train(spec, count, result_file, classes=2, jobs=None):
    (features, labels), (test, truth) = vectors(count, 1, classes), vectors(5000, 2, classes)
    pipeline = featfw.Pipeline.choose("paper-mpeg7", classifier=spec)
    samples, start = Samples.of([""] * count, range(classes), labels), time.perf_counter()
    blocks, folds = [featfw.Block(features)], assign_folds(samples, seed=0)
    model = fit_blocks(pipeline, blocks, samples, folds, featfw.Runtime(jobs=jobs)).model
    seconds = time.perf_counter() - start
    predicted = np.concatenate([model.classifiers[0].predict(part) for part in np.split(test, 20)])
    Path(result_file).write_text(json.dumps([seconds, np.mean(predicted == truth)]))


def large(options):
    result = options.scratch / "result.json"
    for spec, count in (("svm-rbf", 15_000), ("svm-rbf", 100_000), ("svm-approx", 100_000)):
        used = usage([sys.executable, __file__, spec, count, result])
        seconds, accuracy = json.loads(result.read_text())
        detail = f"{seconds:.0f} s; {accuracy:.1%} right"
        print_target(
            f"`{spec}` on {count:,} vectors", used.megabytes, " MB", most=2000, detail=detail
        )
    print_target("The time of the last", seconds, " s", most=60)
    used = usage([sys.executable, __file__, "svm-rbf:rows=15000", 15_000, result])
    detail = "{:.0f} s; {:.1%} right".format(*json.loads(result.read_text()))
    print_row("For comparison, one SVM on all 15,000", f"{used.megabytes:.0f} MB", "", "", detail)


if __name__ == "__main__":
    train(sys.argv[1], int(sys.argv[2]), sys.argv[3], *map(int, sys.argv[4:]))
