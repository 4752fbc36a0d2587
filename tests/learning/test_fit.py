"""What holds for every model: rare classes, probabilities and the cross-validated figure."""

import shutil

import numpy as np
import pytest

import featfw
from helpers import blobs, every_classifier, model_of


def sample(counts, seed, dimensions=60):
    """Classes in many dimensions, where a classifier can fit a few rows all too closely."""
    features, labels = blobs(counts, separation=2.2, seed=seed, dimensions=dimensions)
    return abs(features + 4), labels


def recalls(model, test, labels):
    right = model.probabilities([featfw.Block(test)]).argmax(axis=1) == labels
    return np.bincount(labels, right) / np.bincount(labels)


@every_classifier
@pytest.mark.slow
def test_more_photos_of_one_class_do_not_hide_the_other(classifier):
    test = sample((500, 500), seed=99)
    even, uneven = (
        np.mean(
            [
                recalls(
                    model_of(*sample(counts, seed), scaler="none", classifier=classifier), *test
                )
                for seed in range(3)
            ],
            axis=0,
        )
        for counts in ((20, 20), (20, 400))
    )
    # A forest gains nothing from them, but must lose nothing either.
    assert uneven.mean() > even.mean() - 0.01 * (classifier == "random-forest")
    assert abs(uneven[0] - uneven[1]) < 0.15


def test_a_rare_class_among_several_is_found():
    model = model_of(*sample((150, 150, 150, 15), seed=0))
    found = recalls(model, *sample([400] * 4, seed=1))
    assert found[3] > found[:3].mean() - 0.2


def test_equal_classes_get_no_offsets():
    assert not model_of(*blobs()).calibration.offsets.any()


@pytest.mark.parametrize("counts", [(400, 400), (100, 900), (300, 300, 300)])
@pytest.mark.slow
def test_a_probability_is_the_share_that_is_right(counts):
    model = model_of(*blobs(counts, separation=1.5))
    test, labels = blobs([4000] * len(counts), separation=1.5, seed=1)
    probabilities = model.probabilities([featfw.Block(test)])
    sure, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    for third in np.array_split(sure.argsort(), 3):
        assert right[third].mean() == pytest.approx(sure[third].mean(), abs=0.06)
    assert probabilities.mean(axis=0) == pytest.approx(1 / len(counts), abs=0.04)


@pytest.mark.parametrize("fusion", ["concat", "late"])
@pytest.mark.slow
def test_on_shuffled_labels_the_figure_is_chance_however_much_is_tuned(fusion):
    def figure(seed):
        blocks = list(np.random.default_rng(seed).normal(size=(4, 60, 20)).astype(np.float32))
        return model_of(blocks, np.arange(60) % 2, fusion=fusion, classifier="knn").cv_accuracy

    # The mean of 60 figures has a standard error of about one point.
    assert np.mean([figure(seed) for seed in range(60)]) == pytest.approx(0.5, abs=0.03)


@every_classifier
@pytest.mark.slow
def test_a_set_larger_than_the_tuning_sample_is_learned_and_calibrated(classifier):
    features, labels = blobs((3400, 200), separation=2)
    special = {"svm-approx": ":landmarks=100", "svm-compact": ":landmarks=100:c=2", "knn": ""}
    special |= {"logistic": "", "random-forest": ""}
    settings = special.get(classifier, ":rows=2000:c=1")
    model = model_of(features, labels, classifier=classifier + settings)
    found = recalls(model, *blobs((2000, 2000), separation=2, seed=1))
    # For unit Gaussians that lie 2√2 apart, the best possible recall is 92.1%.
    assert found.mean() == pytest.approx(0.921, abs=0.035)
    assert abs(found[0] - found[1]) < 0.08
    assert model.cv_accuracy == pytest.approx(found.mean(), abs=0.03)
    assert model.n_train == 3600


def test_the_tuning_sample_keeps_every_row_of_a_rare_class():
    labels = np.repeat([0, 1, 2], [50_000, 5000, 100])
    data = featfw.TrainingSet(featfw.Block(labels[:, None]), labels, np.arange(len(labels)) % 5)
    assert np.bincount(labels[data.tuning_rows]).tolist() == [1450, 1450, 100]


def test_equal_files_in_two_classes_are_named(cli, own_scenes):
    shutil.copy(own_scenes / "indoor" / "000.jpg", own_scenes / "outdoor" / "copy.jpg")
    warning = cli("train", "scenes", "--descriptors", "cld", "--output", "m").err
    assert "scenes/indoor/000.jpg (indoor) and scenes/outdoor/copy.jpg (outdoor)" in warning
