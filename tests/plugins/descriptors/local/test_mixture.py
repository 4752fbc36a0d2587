import numpy as np
from sklearn.mixture import GaussianMixture

from featfw_plugins.descriptors.local.mixture import fit_mixture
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
