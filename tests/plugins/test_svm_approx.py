import numpy as np
from sklearn.datasets import make_circles
from sklearn.svm import LinearSVC

from featfw_plugins.classifiers.svm.squared_hinge import LinearProblem
from helpers import blobs, trained


def test_it_learns_a_curved_boundary_from_few_landmarks():
    features, labels = make_circles(1200, noise=0.1, factor=0.4, random_state=0)
    features = features.astype(np.float32)
    svm = trained("svm-approx:landmarks=30", features[:800], labels[:800])
    assert len(svm.points) == 30
    assert np.mean(svm.predict(features[800:]) == labels[800:]) > 0.97


def test_the_linear_solver_agrees_with_liblinear():
    features, labels = blobs()
    weights, bias = LinearProblem(features.copy(), labels, np.ones(180), jobs=2).solve(0.5)
    reference = LinearSVC(C=0.5, intercept_scaling=100, dual=False, tol=1e-8).fit(features, labels)
    assert np.allclose(features @ weights + bias, reference.decision_function(features), atol=0.03)
