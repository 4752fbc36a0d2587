import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm

import featfw
from featfw.features.codebooks import learn
from featfw.features.describer import Describer
from featfw_plugins.descriptors.local.patches import gather_patches, patch_centres
from helpers import drawings, learned


@pytest.mark.parametrize("spec", ["fisher:gaussians=8", "color-fisher:gaussians=4"])
def test_the_vector_follows_the_formulas_and_ignores_mirroring(spec):
    fisher, pixels = learned(spec), drawings(1, seed=5)[0]
    patches = np.vstack(
        [gather_patches(fisher.grid(featfw.Image(pixels), s)) for s in fisher.sizes]
    )
    mirrored = patches.reshape(-1, 4, 4, 8)[:, :, ::-1, fisher.mirror_order].reshape(-1, 128)
    patches = np.where(patches @ fisher.rightward[:, None] < 0, mirrored, patches)
    x, y = np.vstack([patch_centres(side) for side in fisher.sizes]).T - 0.5
    points = np.column_stack([patches @ fisher.projection - fisher.centre, abs(x), y])[:, None]
    deviations = np.sqrt(fisher.variances)
    logs = norm.logpdf(points, fisher.means, deviations).sum(axis=2) + np.log(fisher.weights)
    shares, z = softmax(logs, axis=1)[..., None], (points - fisher.means) / deviations
    gradients = np.array([(shares * z).sum(axis=0), (shares * (z**2 - 1)).sum(axis=0) / np.sqrt(2)])
    roots = np.sign(gradients) * np.sqrt(abs(gradients) / np.sqrt(fisher.weights)[:, None])
    expected = (roots / np.sqrt(np.linalg.norm(roots, axis=(0, 2), keepdims=True) + 1e-30)).ravel()
    expected /= np.linalg.norm(expected)
    vector = featfw.describe(pixels, fisher)
    assert np.linalg.norm(vector) == pytest.approx(1, abs=1e-4)
    assert vector @ expected > 0.999
    assert vector @ featfw.describe(pixels[:, ::-1], fisher) > 0.999


def test_learning_reads_a_bounded_sample_of_a_large_set():
    class Counting(list):
        reads = 0

        def __getitem__(self, index):
            Counting.reads += 1
            return super().__getitem__(index)

    descriptor = learned("color-fisher:gaussians=2")
    learn(Describer((descriptor,), 256), Counting(drawings(1) * 5000), featfw.Runtime())
    assert Counting.reads == descriptor.training_images
