import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.metrics import roc_auc_score

from featfw import softmax_weights
from featfw.evaluation.metrics import Scores, paired_p_value
from helpers import blobs


@pytest.mark.parametrize("counts", [(95, 5), (50, 20, 30)])
def test_the_figures_equal_scikit_learns_and_scipys(counts):
    features, labels = blobs(counts, separation=1, dimensions=len(counts))
    scores = Scores(labels, softmax(features.astype(float), axis=1))
    ranking = scores.probabilities[:, 1] if len(counts) == 2 else scores.probabilities
    assert scores.auc == pytest.approx(metrics.roc_auc_score(labels, ranking, multi_class="ovr"))
    assert np.array_equal(scores.confusion, metrics.confusion_matrix(labels, scores.predicted))
    recalls = metrics.recall_score(labels, scores.predicted, average=None)
    assert (scores.balanced_accuracy, scores.spread) == pytest.approx(
        (recalls.mean(), recalls.std())
    )
    wilson = binomtest(np.trace(scores.confusion), 100).proportion_ci(method="wilson")
    assert scores.interval == pytest.approx(tuple(wilson))


def test_a_class_without_test_images_has_no_figures():
    scores = Scores(np.array([1, 1]), np.array([[0.2, 0.8], [0.9, 0.1]]))
    assert (scores.per_class, scores.balanced_accuracy, scores.auc) == ([None, 0.5], 0.5, None)


def test_with_equal_classes_the_paired_test_is_mcnemars():
    labels = np.arange(100) % 2
    first, second = labels.copy(), labels.copy()
    first[:4] ^= 1
    second[2:14] ^= 1
    first, second = (Scores(labels, np.eye(labels.max() + 1)[each]) for each in (first, second))
    assert paired_p_value(first, second) == pytest.approx(binomtest(2, 12).pvalue)
    assert paired_p_value(first, first) == 1


def test_calibration_finds_the_true_sharpness():
    # For unit Gaussians about s·e_k, the true posterior is softmax(s·x).
    features, labels = blobs((3000, 3000, 3000), separation=1.5, dimensions=3)
    assert softmax_weights([features], labels)[0] == pytest.approx(1.5, rel=0.05)


@pytest.mark.parametrize("digits", [0, 1, 9])
def test_each_area_is_scikit_learns_however_many_scores_tie(digits):
    random = np.random.default_rng(digits)
    labels = random.integers(3, size=200)
    probabilities = (random.random((200, 3)) + 0.3 * np.eye(3)[labels]).round(digits)
    expected = {k: roc_auc_score(labels == k, probabilities[:, k]) for k in range(3)}
    assert Scores(labels, probabilities).class_aucs == pytest.approx(expected)
