import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

import featfw
from featfw import Block, TrainingSet
from featfw_plugins.classifiers.svm import libsvm
from featfw_plugins.classifiers.svm.search import FULL_CS, FULL_GAMMAS, Step, search
from helpers import assert_margins_like, blobs, create, trained, training_set


@pytest.mark.parametrize("counts", [(50, 90), (60, 30, 40, 50)])
def test_fixed_settings_give_libsvms_own_margins(counts):
    assert_margins_like("svm-rbf:c=4:gamma=0.1", SVC(C=4, gamma=0.1), counts)


def test_the_full_grid_finds_the_accuracy_that_grid_search_finds():
    data = training_set(*blobs((50, 50), separation=1.5))
    svm = create(featfw.Classifier, "svm-rbf:grid=full")
    accuracy = np.mean(svm.tune(data).argmax(axis=1) == data.labels)
    grid = {"C": FULL_CS, "gamma": FULL_GAMMAS}
    reference = GridSearchCV(SVC(), grid, cv=PredefinedSplit(data.folds))
    # To within one row: at the largest C, rounding decides a row that lies on the boundary.
    assert abs(accuracy - reference.fit(data.block.values, data.labels).best_score_) < 0.011


def test_more_rows_than_one_matrix_takes_are_trained_in_parts(monkeypatch):
    train, (test, _) = blobs((400, 400, 3)), blobs((300, 300), seed=1)
    whole = trained("svm-rbf:c=1:gamma=0.05", *train).predict(test)
    sizes, solve = [], libsvm.solve

    def spy(kernel, labels, *rest):
        sizes.append(np.bincount(labels).tolist())
        return solve(kernel, labels, *rest)

    monkeypatch.setattr(libsvm, "solve", spy)
    parts = trained("svm-rbf:c=1:gamma=0.05:rows=200", *train).predict(test)
    assert sizes[-5:] == [[80, 80, 3]] * 5
    assert np.mean(whole == parts) > 0.93


def test_a_c_at_which_a_fold_stalls_cannot_win():
    data = training_set(*blobs((20, 20)))
    right = np.eye(2)[data.labels]

    def walk(_gamma, _kept, held_out):
        """The larger C is perfect wherever it converges, and stalls in the first fold."""
        stalls = data.folds[held_out[0]] == 0
        return [Step(1 - right[held_out]), Step(right[held_out], converged=not stalls)]

    assert search(data, [1.0], [1.0, 2.0], walk, bytes_per_walk=1).c == 1


@pytest.mark.parametrize(("peak", "tried"), [(0, {0, 1, 2, 3, 4}), (3, {2, 3, 4}), (5, {3, 4, 5})])
def test_the_search_climbs_from_its_first_pass_to_the_best_gamma(peak, tried):
    labels = np.arange(40) % 2
    data, seen = TrainingSet(Block(np.zeros((40, 1))), labels, np.arange(40) // 2 % 5), set()

    def walk(gamma, _, held_out):
        seen.add(gamma)
        is_wrong = held_out < 2 * abs(gamma - peak)
        return [Step(np.eye(2)[labels[held_out] ^ is_wrong])]

    assert search(data, range(6), [1.0], walk, 1, first_pass=slice(3, 5)).gamma == peak
    assert seen == tried


def test_identical_rows_do_not_break_the_search():
    features, labels = np.ones((20, 3), np.float32), np.arange(20) % 2
    assert np.isfinite(trained("svm-rbf", features, labels).scores(features)).all()
