import numpy as np
from scipy.linalg import logm

import featfw
from featfw_plugins.maths.channels import channel_stack
from featfw_plugins.maths.region_covariance import mean_and_covariance
from helpers import drawings


def test_the_covariance_of_a_region_equals_numpys():
    random = np.random.default_rng(0)
    stack = random.random((40, 6, 33), dtype=np.float32) + np.float32(100)
    mask = random.random((40, 33)) < 0.3
    mask[5] = False
    mean, covariance = mean_and_covariance(stack, mask)
    samples = stack.transpose(0, 2, 1)[mask].astype(float)
    assert np.allclose(mean, samples.mean(axis=0))
    assert np.allclose(covariance, np.cov(samples.T), atol=1e-5)


def test_the_vector_is_the_mean_and_the_matrix_logarithm():
    pixels = drawings()[0]
    samples = channel_stack(featfw.Image(pixels), 256, False).transpose(1, 0, 2).reshape(20, -1)
    logarithm = logm(np.cov(samples) + 1e-6 * np.eye(20))
    expected = np.concatenate([samples.mean(axis=1, dtype=float), logarithm[np.triu_indices(20)]])
    assert np.allclose(featfw.describe(pixels, "covariance"), expected, atol=1e-3)
