import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from featfw_plugins.descriptors.local.mixture import Mixture, fit_mixture, in_blocks
from helpers import blobs


def test_em_finds_the_mixture_that_scikit_learn_finds():
    points = blobs((900, 600, 300), separation=5)[0]
    ours = fit_mixture(np.hstack([points, points**2]), 3, seed=0)
    theirs = GaussianMixture(3, covariance_type="diag", tol=1e-6, random_state=0).fit(points)
    for mine, other in zip(
        ours, (theirs.weights_, theirs.means_, theirs.covariances_), strict=True
    ):
        assert np.allclose(
            mine[ours.weights.argsort()], other[theirs.weights_.argsort()], atol=0.02
        )


@pytest.mark.parametrize("count", [1, 63, 64, 201])
def test_the_sums_are_those_of_the_points_and_not_of_the_padding(count):
    random = np.random.default_rng(count)
    points = random.normal(size=(count, 3)).astype(np.float32)
    mixture = Mixture(np.full(70, 1 / 70), random.normal(size=(70, 3)), np.full((70, 3), 0.5))
    logs = norm.logpdf(points[:, None], mixture.means, np.sqrt(0.5)).sum(axis=2)
    shares = softmax(np.where(logs > logs.max(axis=1, keepdims=True) - 7, logs, -np.inf), axis=1)
    moments = np.hstack([points, points**2])
    counts, sums = mixture.sums([(in_blocks(moments), count)])
    assert np.allclose(counts, shares.sum(axis=0), atol=1e-4)
    assert np.allclose(sums, shares.T @ moments, atol=1e-3)
