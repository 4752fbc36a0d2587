"""How often the 95% interval of `--folds` holds the true accuracy, on simulated data.

The truth is the mean accuracy, on 4,000 new rows, of the models that the folds train over all the
draws. The classes are Gaussian, and each site shifts its rows at random.
"""

import argparse
from dataclasses import replace

import numpy as np

import featfw
from featfw.evaluation.metrics import Scores
from featfw.registry.lookup import Registry
from featfw.samples.splits import k_fold_splits
from featfw.samples.table import Samples
from measure import print_heading, print_row

FOLDS, NEW_ROWS = 5, 4000
CASES = [  # The rows, their dimensions, the classes' separation, the sites, and the repeats.
    (60, 20, 1.2, 0, 1),
    (200, 20, 0.0, 0, 1),
    (200, 20, 1.2, 0, 1),
    (200, 20, 1.2, 0, 3),
    (200, 200, 1.5, 0, 1),
    (500, 20, 2.5, 0, 1),
    (300, 20, 1.5, 15, 1),
]


def draw(random, rows, dimensions, separation, sites):
    labels, places = np.arange(rows) % 2, np.arange(rows) // 2 % (sites or rows)
    features = random.normal(size=(rows, dimensions)) + separation * np.eye(dimensions)[labels]
    shifts = random.normal(size=(sites or rows, 2, dimensions))[places, labels] * 0.7 * bool(sites)
    declared = list(map(str, places)) if sites else None
    return np.float32(features + shifts), Samples.of([""] * rows, "ab", labels, declared=declared)


def coverage(spec, case, draws):
    (rows, dimensions, separation, sites, repeats), random = case, np.random.default_rng(0)
    new_features, new = draw(random, NEW_ROWS, dimensions, separation, sites and NEW_ROWS // 2)
    results, accuracies = [], []
    for seed in range(draws):
        features, samples = draw(random, rows, dimensions, separation, sites)
        answers = np.empty((repeats, rows, 2))
        for number, split in enumerate(k_fold_splits(samples, FOLDS, repeats, seed)):
            classifier, train = Registry().create(featfw.Classifier, spec), split.training
            block, folds = featfw.Block(features[train.origins]), np.arange(len(train)) // 2 % 2
            classifier.fit(featfw.TrainingSet(block, train.labels, folds))
            answers[number // FOLDS, split.tested] = classifier.scores(features[split.tested])
        accuracies.append(np.mean(classifier.predict(new_features) == new.labels))
        labels, groups = (np.tile(column, repeats) for column in (samples.labels, samples.groups))
        results.append(Scores(labels, answers.reshape(-1, 2), groups, bool(sites), True, repeats))

    def share(results):
        intervals, truth = np.array([scores.interval for scores in results]), np.mean(accuracies)
        return 100 * np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1]))

    return share(results), share([replace(scores, from_folds=False) for scores in results])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=400)
    draws, specs = parser.parse_args().draws, ("svm-compact:c=2:gamma=0.01", "knn:k=3")
    print_heading("Rows", "Dimensions", "Separation", "Sites", "Repeats", *specs)
    for case in CASES:
        print_row(*case, *("{:.0f} ({:.0f})".format(*coverage(s, case, draws)) for s in specs))
