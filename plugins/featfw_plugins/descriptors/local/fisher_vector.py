"""Fisher vectors of local features: the base of `fisher` and `color-fisher`."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

import numpy as np

from featfw import Array, Descriptor, Image, kernel, learned, param
from featfw_plugins.descriptors.local.mixture import CHUNK, Mixture, fit_mixture
from featfw_plugins.descriptors.local.patches import LENGTH, patch_centres
from featfw_plugins.descriptors.local.sampling import sample_rows

_SAMPLE = 40_000


class FisherVector(Descriptor):
    """Project patches by PCA, add their position, and say how they would move a mixture.

    A scene's class does not depend on left and right. So each patch is first mirrored, if need be,
    to be brighter on its right, and its x is its distance from the centre line. That does about as
    much as averaging with the mirrored image's vector, without describing it twice.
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

    @property
    def libraries(self) -> tuple[str, ...]:
        return () if self.fitted else ("sklearn.cluster", "sklearn.decomposition")

    def names(self) -> list[str]:
        cells = list(np.ndindex(self.gaussians, self.dimensions))
        return [f"{moment}_g{g}_d{d}" for moment in ("mean", "variance") for g, d in cells]

    def learn(self, images: Iterable[Image], seed: int) -> None:
        from sklearn.decomposition import PCA

        def with_positions(image: Image) -> Array:
            return np.vstack([np.hstack(chunk) for chunk in self._chunks(image)])

        sample = sample_rows(images, with_positions, _SAMPLE, seed)
        pca = PCA(self.components, svd_solver="covariance_eigh").fit(sample[:, :-2].astype(float))
        self.projection = np.ascontiguousarray(pca.components_.T, np.float32)
        self.centre = pca.mean_.astype(np.float32) @ self.projection
        moments = self._moments(sample[:, :-2], sample[:, -2:])
        self.weights, self.means, self.variances = fit_mixture(moments, self.gaussians, seed)

    def describe(self, image: Image) -> Array:
        mixture = Mixture(self.weights, self.means, self.variances)
        counts, sums = mixture.sums(self._moments(*chunk) for chunk in self._chunks(image))
        return _gradients(counts, sums, *mixture).ravel()

    def _chunks(self, image: Image) -> Iterator[tuple[Array, Array]]:
        for side in self.sizes:
            patches, centres = self.patches(image, side), patch_centres(side)
            for start in range(0, len(patches), CHUNK):
                chunk = slice(start, start + CHUNK)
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
