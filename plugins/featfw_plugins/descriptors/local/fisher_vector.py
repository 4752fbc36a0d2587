"""Fisher vectors of local patches: the base of `fisher` and `color-fisher`.

1. Cut patches from the image at several sizes, reduce each by PCA, and add its position.
2. Share each such point among the Gaussians of a mixture that was learned from training images.
3. With z the point's distance from a Gaussian's mean in standard deviations, and w the Gaussian's
   weight, sum share · z / √w and share · (z² − 1) / √(2w) over the points. These are the gradients
   of the log-likelihood by the mean and by the deviation.
4. Take signed square roots, and scale the vector to unit length.

Expanding z turns step 3 into sums of the points and their squares, which `Mixture.sums` gives, so
z is never computed for any one point.

Two additions to the paper won on cross-validation. A scene's class does not depend on left and
right, so each patch is mirrored, if need be, to be brighter on its right, and its x is its distance
from the centre line. That does about as much as averaging with the mirrored image's vector. And in
step 4 each Gaussian's part is divided by the root of its length, so that none dominates.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from functools import cache
from typing import ClassVar

import numpy as np

from featfw import Array, Descriptor, Image, kernel, learned, param, pieces
from featfw.distances import SignCosine
from featfw_plugins.descriptors.local.mixture import (
    BLOCK,
    CHUNK,
    Mixture,
    fit_mixture,
    in_blocks,
)
from featfw_plugins.descriptors.local.patches import (
    DEPTH,
    LENGTH,
    PatchGrid,
    facing_right,
    patch_centres,
    patch_places,
)
from featfw_plugins.descriptors.local.sampling import sample_rows

COMPONENTS_HELP = "Reduce each patch to this many values by PCA."

_SAMPLED_PATCHES = 40_000


class FisherVector(Descriptor):
    """Learns a projection and a mixture for a subclass's patches, and encodes with them."""

    gaussians: int = param(64, "Learn a mixture of this many Gaussians.", minimum=1, maximum=256)
    components: int = 62  # Each subclass declares this again, with its own default and limit.
    sizes: tuple[int, ...] = param(
        (256, 128),
        "Take patches from the image resized to each of these sides.",
        minimum=80,
        maximum=512,
    )
    projection: Array = learned(LENGTH, "components")
    centre: Array = learned("components")
    weights: Array = learned("gaussians")
    means: Array = learned("gaussians", "dimensions")
    variances: Array = learned("gaussians", "dimensions")

    rightward: ClassVar[Array]
    """A patch's dot product with this is positive if it is brighter on its right."""
    mirror_order: ClassVar[Array]
    """Taking a cell's values in this order mirrors it."""

    source = "Perronnin, Sánchez and Mensink 2010"
    value_range = (-1, 1)
    search_distance = SignCosine()

    @abstractmethod
    def grid(self, image: Image, side: int) -> PatchGrid:
        """Return the patches at one size."""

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
            return np.vstack([np.c_[rows[: len(at)], at] for rows, at in self._chunks(image)])

        sample = sample_rows(images, with_positions, _SAMPLED_PATCHES, seed)
        pca = PCA(self.components, svd_solver="covariance_eigh").fit(sample[:, :-2].astype(float))
        self.projection = np.ascontiguousarray(pca.components_.T, np.float32)
        self.centre = pca.mean_.astype(np.float32) @ self.projection
        patches, positions = in_blocks(sample[:, :-2]), np.ascontiguousarray(sample[:, -2:])
        moments = _moments(patches, positions, *self._padded_projection())[: len(sample)]
        self.weights, self.means, self.variances = fit_mixture(moments, self.gaussians, seed)

    def describe(self, image: Image) -> Array:
        mixture = Mixture(self.weights, self.means, self.variances)
        padded = self._padded_projection()
        chunks = ((_moments(rows, at, *padded), len(at)) for rows, at in self._chunks(image))
        counts, sums = mixture.sums(chunks)
        return _gradients(counts, sums, *mixture).ravel()

    def _chunks(self, image: Image) -> Iterator[tuple[Array, Array]]:
        """Yield the patches, facing right, and their positions, a few hundred at a time.

        The patches fill whole blocks, so there may be more of them than of the positions.
        """
        for side in self.sizes:
            grid, centres = self.grid(image, side), patch_centres(side)
            mirrored = _mirrored(grid.cells, self.mirror_order)
            places = _whole_blocks_of_places(len(grid.scales))
            for chunk in pieces(len(places), CHUNK):
                yield facing_right(grid, mirrored, self.rightward, places[chunk]), centres[chunk]

    def _padded_projection(self) -> tuple[Array, Array]:
        """Return the projection and the centre, with zeros in the place of a point's position."""
        padded = np.zeros((LENGTH + 1, self.dimensions), np.float32)
        padded[:-1, :-2], padded[-1, :-2] = self.projection, self.centre
        return padded[:-1], padded[-1]


def _moments(patches: Array, positions: Array, projection: Array, centre: Array) -> Array:
    """Return each projected patch with its position, and then the squares of those."""
    points = patches.reshape(-1, BLOCK, LENGTH) @ projection
    return _complete(points.reshape(len(patches), -1), centre, positions)


@cache
def _whole_blocks_of_places(side: int) -> Array:
    return in_blocks(patch_places(side))


@kernel(brief=True)
def _mirrored(cells: Array, order: Array) -> Array:
    """Return the cells of the mirror image."""
    mirrored, side = np.empty_like(cells), len(cells)
    for y in range(side):
        for x in range(side):
            for i in range(DEPTH):
                mirrored[y, x, i] = cells[y, np.uint64(side - 1 - x), np.uint64(order[i])]
    return mirrored


@kernel(fastmath=True)
def _complete(points: Array, centre: Array, positions: Array) -> Array:
    """Return the points, centred and with their positions, followed by their squares."""
    size = len(centre)
    moments = np.empty((len(points), 2 * size), np.float32)
    for n in range(len(points)):
        point, values, squares = points[n], moments[n], moments[n, size:]
        for i in range(size):
            values[i] = point[i] - centre[i]
        for i in range(size):
            squares[i] = (point[i] - centre[i]) * (point[i] - centre[i])
    for n in range(len(positions)):
        x, y = abs(positions[n, 0] - np.float32(0.5)), positions[n, 1] - np.float32(0.5)
        moments[n, size - 2], moments[n, size - 1] = x, y
        moments[n, -2], moments[n, -1] = x * x, y * y
    return moments


@kernel(fastmath=True)
def _gradients(counts: Array, sums: Array, weights: Array, means: Array, variances: Array) -> Array:
    """Return the vector, 2 × gaussians × dimensions, by steps 3 and 4."""
    gaussians, dimensions = means.shape
    vector = np.empty((2, gaussians, dimensions), np.float32)
    scales, total = np.empty(gaussians), 1e-30
    for g in range(gaussians):
        energy = 0.0  # This becomes the squared length of the part's signed roots.
        for d in range(dimensions):
            mean, variance = means[g, d], variances[g, d]
            # These are the sums of share · (point − mean), and of share · (point − mean)².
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
