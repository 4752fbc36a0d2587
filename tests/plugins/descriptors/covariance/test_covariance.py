import numpy as np
from scipy.linalg import logm

import featfw
from featfw_plugins.descriptors.covariance.channels import channel_sources
from featfw_plugins.descriptors.covariance.region import mean_and_covariance
from helpers import channel_stack, drawings


def test_the_covariance_of_a_region_equals_numpys():
    pixels, mask = drawings()[0], np.random.default_rng(0).random((256, 256)) < 0.3
    mask[8] = False
    mean, covariance = mean_and_covariance(channel_sources(featfw.Image(pixels), 256, False), mask)
    samples = channel_stack(pixels)[:, mask].astype(float)
    assert np.allclose(mean, samples.mean(axis=1))
    assert np.allclose(covariance, np.cov(samples), atol=1e-7)


def test_the_vector_is_the_mean_and_the_matrix_logarithm():
    pixels = drawings()[0]
    samples = channel_stack(pixels).reshape(20, -1)
    logarithm = logm(np.cov(samples) + 1e-6 * np.eye(20))
    expected = np.concatenate([samples.mean(axis=1, dtype=float), logarithm[np.triu_indices(20)]])
    assert np.allclose(featfw.describe(pixels, "covariance"), expected, atol=1e-3)
