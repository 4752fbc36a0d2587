"""How each classifier treats a rare class: 20 indoor photos against more and more outdoor ones."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import recall_score

import featfw
from measure import print_heading, print_row

CLASSIFIERS = ("svm-compact", "svm-rbf", "svm-linear", "svm-intersection", "svm-approx", "knn")
RARE, COMMON, TESTED, DRAWS = 20, (20, 200, 1498), 300, 5


def draw(folder, counts, seed):
    """Return this many photos of each class. With one seed, a larger draw holds a smaller one."""
    random, paths = np.random.default_rng(seed), []
    for name, count in zip(("indoor", "outdoor"), counts, strict=True):
        paths += list(random.permutation(sorted((folder / name).iterdir()))[:count])
    return paths, [path.parent.name for path in paths]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="places-inout")
    parser.add_argument("--only", nargs="+", choices=CLASSIFIERS, default=CLASSIFIERS)
    data, classifiers = (options := parser.parse_args()).data, options.only
    recalls = np.empty((len(classifiers), len(COMMON), DRAWS, 2))
    for column, seed in np.ndindex(len(COMMON), DRAWS):
        train = draw(data / "train", (RARE, COMMON[column]), seed)
        tested, truth = draw(data / "test", (TESTED, TESTED), seed)
        for row, classifier in enumerate(classifiers):
            model = featfw.ImageClassifier(classifier=classifier, random_state=seed, cache=True)
            predicted = model.fit(*train).predict(tested)
            recalls[row, column, seed] = recall_score(truth, predicted, average=None)
    print_heading("Indoor recall / balanced accuracy", *(f"{RARE}:{n:,}" for n in COMMON))
    for classifier, means in zip(classifiers, 100 * recalls.mean(axis=2), strict=True):
        print_row(f"`{classifier}`", *(f"{pair[0]:.1f} / {pair.mean():.1f}" for pair in means))
