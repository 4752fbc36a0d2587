import numpy as np
import pytest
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


@pytest.mark.parametrize("c", [1e-6, 1, 300])
@pytest.mark.parametrize("classes", [2, 70])
def test_the_linear_solver_reaches_liblinears_objective(c, classes):
    random = np.random.default_rng(0)
    labels = np.arange(420) % classes
    features = (random.normal(size=(classes, 12))[labels] + random.normal(size=(420, 12))) / 4
    signs = np.where(labels[:, None] == np.arange(classes), 1, -1)[:, -1:]

    def objective(weights, bias):
        slack = np.maximum(1 - signs * (features @ weights + bias), 0)
        return (weights**2).sum() / 2 + c * (slack**2).sum()

    problem = LinearProblem(features.astype(np.float32), labels, np.ones(420), jobs=1)
    weights, bias = problem.solve(c)
    reference = LinearSVC(C=c, intercept_scaling=1e4, dual=False, tol=1e-10).fit(features, labels)
    least = objective(reference.coef_[-1:].T, reference.intercept_[-1])
    assert objective(weights[:, -1:], bias[-1]) <= 1.002 * least
