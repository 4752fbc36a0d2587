import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from helpers import blobs, trained


def test_one_neighbour_equals_scikit_learns():
    train, (test, _) = blobs(separation=1), blobs(separation=1, seed=1)
    expected = KNeighborsClassifier(1).fit(*train).predict(test)
    assert np.array_equal(trained("knn:k=1", *train).predict(test), expected)


def test_overlapping_classes_call_for_many_neighbours():
    assert trained("knn", *blobs((300, 300), separation=1)).chosen()["k"] > 5
