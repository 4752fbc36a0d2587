"""Fisher vectors of local features: the base of `fisher` and `color-fisher`."""

import warnings
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

import numpy as np

from featfw import Array, Descriptor, Image, kernel, learned, param
from featfw_plugins.maths.patches import LENGTH, patch_centres
from featfw_plugins.maths.sampling import sample_rows

_SAMPLE = 40_000
_ITERATIONS = 20
_VARIANCE_FLOOR = 1e-4
_NEGLIGIBLE = 7.0  # A Gaussian this far below the best in log-likelihood gets no share of a patch.
_CHUNK = 512  # Patches encoded at once, which stay in the processor's cache.


class FisherVector(Descriptor):
    """Project patches by PCA, add their position, and say how they would move a mixture.

    A scene's class does not depend on left and right. So each patch is first mirrored, if need be,
    to be brighter on its right, and its x is its distance from the centre line. That does about as
    much as training on mirrored copies, at no cost.
    """

    gaussians: int = param(64, "The size of the mixture", minimum=1, maximum=256)
    components: int = 62
    sizes: tuple[int, ...] = param((256, 128), "The sides to resize to", minimum=80, maximum=512)
    projection: Array = learned(LENGTH, "components")
    centre: Array = learned("components")
    weights: Array = learned("gaussians")
    means: Array = learned("gaussians", "dimensions")
    variances: Array = learned("gaussians", "dimensions")

    rightward: ClassVar[Array]
    """A patch's dot product with this is positive if it is brighter on its right."""
    mirror_order: ClassVar[Array]
    """The order of a patch's values that mirrors it."""

    source = "Perronnin, Sánchez and Mensink 2010"
    value_range = (-1, 1)

    @abstractmethod
    def patches(self, image: Image, side: int) -> Array:
        """Return the local features at one size, in the order of `patch_centres`."""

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
            return np.vstack([np.hstack(chunk) for chunk in self._chunks(image)])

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
        # The iterations are bounded on purpose, to bound the time.
        warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.mixture")
        with threadpool_limits(1, user_api="openmp"):  # Threads would change k-means' rounding.
            mixture.fit(np.ascontiguousarray(points))
        self.weights, self.means = mixture.weights_, mixture.means_
        self.variances = mixture.covariances_

    def describe(self, image: Image) -> Array:
        slopes, offsets = _log_likelihood_terms(self.weights, self.means, self.variances)
        counts = np.zeros(self.gaussians)
        sums = np.zeros((self.gaussians, 2 * self.dimensions), np.float32)
        for patches, centres in self._chunks(image):
            moments = self._moments(patches, centres)
            _accumulate(moments @ slopes, offsets, moments, counts, sums)
        return _gradients(counts, sums, self.weights, self.means, self.variances).ravel()

    def _chunks(self, image: Image) -> Iterator[tuple[Array, Array]]:
        for side in self.sizes:
            patches, centres = self.patches(image, side), patch_centres(side)
            for start in range(0, len(patches), _CHUNK):
                chunk = slice(start, start + _CHUNK)
                yield _face_right(patches[chunk], self.rightward, self.mirror_order), centres[chunk]

    def _moments(self, patches: Array, centres: Array) -> Array:
        """Return each projected patch with its position, and then the squares of those."""
        moments = np.empty((len(patches), 2 * self.dimensions), np.float32)
        np.matmul(patches, self.projection, out=moments[:, : self.components])
        _complete(moments, self.centre, centres)
        return moments


@kernel(fastmath=True)
def _face_right(patches: Array, rightward: Array, mirror_order: Array) -> Array:
    faced = np.empty(patches.shape, np.float32)
    for row in range(len(patches)):
        patch, out, lean = patches[row], faced[row], np.float32(0)
        for i in range(len(patch)):
            lean += patch[i] * rightward[i]
            out[i] = patch[i]
        if lean < 0:
            for i in range(len(patch)):
                out[i] = patch[mirror_order[i]]
    return faced


@kernel(fastmath=True)
def _complete(moments: Array, centre: Array, positions: Array) -> None:
    size = len(centre)
    for row in range(len(moments)):
        values, squares = moments[row, : size + 2], moments[row, size + 2 :]
        values[size], values[size + 1] = abs(positions[row, 0] - 0.5), positions[row, 1] - 0.5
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
    """Return the gradients by mean and by variance, signed-square-rooted and of unit length.

    Each Gaussian's part is first divided by the root of its length, so that none dominates.
    """
    gaussians, dimensions = means.shape
    vector = np.empty((2, gaussians, dimensions), np.float32)
    scales, total = np.empty(gaussians), 1e-30
    for g in range(gaussians):
        energy = 0.0
        for d in range(dimensions):
            mean, variance = means[g, d], variances[g, d]
            first = sums[g, d] - counts[g] * mean
            second = sums[g, dimensions + d] - mean * (sums[g, d] + first)
            by_mean = first / np.sqrt(variance * weights[g])
            by_variance = (second / variance - counts[g]) / np.sqrt(2 * weights[g])
            vector[0, g, d], vector[1, g, d] = by_mean, by_variance
            energy += abs(by_mean) + abs(by_variance)
        scales[g] = 1 / np.sqrt(energy + 1e-12)
        total += energy * scales[g]
    for moment in range(2):
        for g in range(gaussians):
            part, scale = vector[moment, g], np.float32(scales[g] / total)
            for d in range(dimensions):
                part[d] = np.copysign(np.sqrt(abs(part[d]) * scale), part[d])
    return vector
