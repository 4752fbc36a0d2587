"""Fisher vectors of local features: the base of `fisher` and `color-fisher`."""

import warnings
from abc import abstractmethod
from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from featfw import Array, Descriptor, Image, kernel, learned
from featfw_plugins.maths.sampling import sample_rows

_SAMPLE = 40_000
_ITERATIONS = 20
_VARIANCE_FLOOR = 1e-4
_NEGLIGIBLE = 7.0  # A Gaussian this far below the best in log-likelihood gets no share of a patch.
_CHUNK = 512  # Patches encoded at once, which stay in the processor's cache.


class FisherVector(Descriptor):
    """Project patches by PCA, add their position, and say how they would move a Gaussian mixture."""

    gaussians: int = 64
    components: int = 62
    projection: Array = learned("patch_length", "components")
    weights: Array = learned("gaussians")
    means: Array = learned("gaussians", "dimensions")
    variances: Array = learned("gaussians", "dimensions")
    centre: Array = learned("components")

    patch_length: ClassVar[int]
    source = "Perronnin, Sánchez and Mensink 2010"
    value_range = (-1, 1)

    @abstractmethod
    def patches(self, image: Image) -> list[tuple[Array, Array]]:
        """Return, for each scale, the local features and their (x, y) within 0…1."""

    @property
    def dimensions(self) -> int:
        """The length of a projected patch with its position."""
        return self.components + 2

    def names(self) -> list[str]:
        cells = list(np.ndindex(self.gaussians, self.dimensions))
        return [f"{moment}_g{g}_d{d}" for moment in ("mean", "variance") for g, d in cells]

    def learn(self, images: Iterable[Image], seed: int) -> None:
        from sklearn.decomposition import PCA
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture
        from threadpoolctl import threadpool_limits

        def with_positions(image: Image) -> Array:
            return np.vstack([np.hstack(scale) for scale in self.patches(image)])

        sample = sample_rows(images, with_positions, _SAMPLE, seed)
        # A trace of noise gives every direction some variance, even for flat or grey images.
        sample += 1e-3 * np.random.default_rng(seed).standard_normal(sample.shape, np.float32)
        pca = PCA(self.components, svd_solver="covariance_eigh").fit(sample[:, :-2].astype(float))
        self.projection = np.ascontiguousarray(pca.components_.T, np.float32)
        self.centre = pca.mean_.astype(np.float32) @ self.projection
        points = self._moments(sample[:, :-2], sample[:, -2:])[:, : self.dimensions]
        mixture = GaussianMixture(
            self.gaussians,
            covariance_type="diag",
            reg_covar=_VARIANCE_FLOOR,
            max_iter=_ITERATIONS,
            random_state=seed,
        )
        # The iterations are bounded on purpose; more of them did not classify better.
        warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.mixture")
        with threadpool_limits(1, user_api="openmp"):  # Threads would change k-means' rounding.
            mixture.fit(np.ascontiguousarray(points))
        self.weights, self.means = mixture.weights_, mixture.means_
        self.variances = mixture.covariances_

    def describe(self, image: Image) -> Array:
        slopes, offsets = _log_likelihood_terms(self.weights, self.means, self.variances)
        counts = np.zeros(self.gaussians)
        sums = np.zeros((self.gaussians, 2 * self.dimensions), np.float32)
        for patches, centres in self.patches(image):
            for start in range(0, len(patches), _CHUNK):
                chunk = slice(start, start + _CHUNK)
                moments = self._moments(patches[chunk], centres[chunk])
                _accumulate(moments @ slopes, offsets, moments, counts, sums)
        return _gradients(counts, sums, self.weights, self.means, self.variances).ravel()

    def _moments(self, patches: Array, centres: Array) -> Array:
        """Return each projected patch with its position, and then the squares of those."""
        moments = np.empty((len(patches), 2 * self.dimensions), np.float32)
        np.matmul(patches, self.projection, out=moments[:, : self.components])
        _complete(moments, self.centre, centres)
        return moments


@kernel(fastmath=True)
def _complete(moments: Array, centre: Array, positions: Array) -> None:
    size = len(centre)
    for row in range(len(moments)):
        values, squares = moments[row, : size + 2], moments[row, size + 2 :]
        values[size], values[size + 1] = positions[row, 0] - 0.5, positions[row, 1] - 0.5
        for i in range(size):
            values[i] -= centre[i]
        for i in range(size + 2):
            squares[i] = values[i] * values[i]


def _log_likelihood_terms(weights: Array, means: Array, variances: Array) -> tuple[Array, Array]:
    """Return the terms that make each Gaussian's log-likelihood linear in values and squares."""
    slopes = np.hstack([means / variances, -0.5 / variances]).T
    offsets = np.log(weights) - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=1)
    return slopes.astype(np.float32), offsets.astype(np.float32)


@kernel(fastmath=True)
def _accumulate(scores: Array, offsets: Array, moments: Array, counts: Array, sums: Array) -> None:
    gaussians = len(offsets)
    likely, shares = np.empty(gaussians + 1, np.uint32), np.empty(gaussians, np.float32)
    for row in range(len(scores)):
        logs, values = scores[row], moments[row]
        best = logs[0] + offsets[0]
        for g in range(gaussians):
            logs[g] += offsets[g]
            best = max(best, logs[g])
        found = np.uint32(0)
        for g in range(gaussians):
            likely[found] = g
            found += np.uint32(logs[g] > best - np.float32(_NEGLIGIBLE))
        total = np.float32(0)
        for i in range(found):
            shares[i] = np.exp(logs[likely[i]] - best)
            total += shares[i]
        for i in range(found):
            share, out = shares[i] / total, sums[likely[i]]
            counts[likely[i]] += share
            for d in range(len(values)):
                out[d] += share * values[d]


@kernel(fastmath=True)
def _gradients(counts: Array, sums: Array, weights: Array, means: Array, variances: Array) -> Array:
    """Return the gradients by mean and by variance, signed-square-rooted and of unit length."""
    gaussians, dimensions = means.shape
    vector = np.empty((2, gaussians, dimensions), np.float32)
    total = 1e-30
    for g in range(gaussians):
        for d in range(dimensions):
            mean, variance = means[g, d], variances[g, d]
            first = sums[g, d] - counts[g] * mean
            second = sums[g, dimensions + d] - mean * (sums[g, d] + first)
            by_mean = first / np.sqrt(variance * weights[g])
            by_variance = (second / variance - counts[g]) / np.sqrt(2 * weights[g])
            vector[0, g, d], vector[1, g, d] = by_mean, by_variance
            total += abs(by_mean) + abs(by_variance)
    flat = vector.reshape(-1)
    for i in range(len(flat)):
        flat[i] = np.copysign(np.sqrt(abs(flat[i]) / np.float32(total)), flat[i])
    return vector
