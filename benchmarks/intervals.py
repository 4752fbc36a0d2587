"""How often a 95% interval holds the true accuracy, on simulated data.

The truth is the mean accuracy, on 2,000 new rows, of the models that are trained over all the
draws. The classes are Gaussian, and each site shifts its rows at random.
"""

import argparse
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import featfw
from featfw.evaluation.metrics import Scores
from featfw.registry.lookup import Registry
from featfw.samples.splits import hold_out, k_fold_splits
from featfw.samples.table import Samples
from measure import print_heading, print_row

FOLDS, NEW_ROWS = 5, 2000
SPECS = "svm-compact:c=2:gamma=0.01", "knn:k=3"


class Case(NamedTuple):
    """`shift` is the deviation of a site's shift, and `burst` the number of copies of each row."""

    rows: int
    dimensions: int
    separation: float
    repeats: int = 1
    sites: int = 0
    shift: float = 0
    burst: int = 1


INDEPENDENT = [
    Case(60, 20, 1.2),
    Case(200, 20, 0.0),
    Case(200, 20, 1.2),
    Case(200, 20, 1.2, repeats=3),
    Case(200, 200, 1.5),
    Case(500, 20, 2.5),
]
GROUPED = [
    Case(300, 20, 2.0, sites=sites, shift=shift, burst=burst)
    for sites, shift, burst in product((5, 10, 30), (0.2, 0.7), (1, 5))
]


def draw(random, case):
    """Return features, their samples, and the number that each row shares with its copies."""
    scenes = case.rows // case.burst
    labels, sites = np.arange(scenes) % 2, np.arange(scenes) // 2
    if case.sites:  # Each site has both classes, and some have several times the rows of others.
        shares = random.dirichlet([2] * case.sites)
        sites = np.where(sites < case.sites, sites, random.choice(case.sites, scenes, p=shares))
    features = random.normal(size=(scenes, case.dimensions))
    features += case.separation * np.eye(case.dimensions)[labels]
    features += case.shift * random.normal(size=(scenes, 2, case.dimensions))[sites, labels]
    copies = np.arange(scenes).repeat(case.burst)
    features = features[copies] + 0.02 * random.normal(size=(len(copies), case.dimensions))
    declared = list(map(str, sites[copies])) if case.sites else None
    samples = Samples.of([""] * len(copies), "ab", labels[copies], declared=declared)
    return np.float32(features), samples, copies


def trained(untrained, features, training):
    classifier = untrained.clone()
    block, folds = featfw.Block(features[training.origins]), np.arange(len(training)) // 2 % 2
    classifier.fit(featfw.TrainingSet(block, training.labels, folds))
    return classifier


@threadpool_limits.wrap(1)
def simulate(spec, case, draws, *, in_folds=True):
    """Return the scores of each draw, and the true accuracy."""
    random, untrained = np.random.default_rng(0), Registry().create(featfw.Classifier, spec)
    new_features, new, _ = draw(random, case._replace(rows=NEW_ROWS, sites=0, burst=1))
    results, accuracies = [], []
    for seed in range(draws):
        features, samples, copies = draw(random, case)
        if in_folds:
            splits = list(k_fold_splits(samples, FOLDS, case.repeats, seed))
        else:
            splits = [hold_out(samples, seed)]
        models = [trained(untrained, features, split.training) for split in splits]
        answers = [m.scores(features[s.tested]) for m, s in zip(models, splits, strict=True)]
        rows = np.concatenate([split.test.origins for split in splits])
        accuracies.append(np.mean(models[seed % len(models)].predict(new_features) == new.labels))
        groups = samples.groups[rows], copies[rows] if case.sites else None
        results.append(
            Scores(samples.labels[rows], np.concatenate(answers), *groups, in_folds, case.repeats)
        )
    return results, np.mean(accuracies)


def coverage(results, truth):
    lows, highs = np.array([scores.interval for scores in results]).T
    return f"{100 * np.mean((lows <= truth) & (truth <= highs)):.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=400)
    draws = parser.parse_args().draws
    print_heading("Rows", "Dimensions", "Separation", "Repeats", *SPECS)
    for case in INDEPENDENT:
        cells = []
        for results, truth in (simulate(spec, case, draws) for spec in SPECS):
            plain = [replace(scores, from_folds=False) for scores in results]
            cells.append(f"{coverage(results, truth)} ({coverage(plain, truth)})")
        print_row(*case[:4], *cells)
    print()
    ways = list(product((True, False), SPECS))
    headings = (f"{spec}, {'folds' if folds else 'one split'}" for folds, spec in ways)
    print_heading("Sites", "Shift", "Burst", *headings)
    for case in GROUPED:
        found = (simulate(spec, case, draws, in_folds=folds) for folds, spec in ways)
        print_row(*case[4:], *(coverage(*each) for each in found))
