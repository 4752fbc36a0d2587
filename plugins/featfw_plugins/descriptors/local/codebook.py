"""A k-means codebook of dense SIFT: the base of `bof` and `spm`."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from featfw import Array, Descriptor, Image, kernel, learned, param
from featfw_plugins.descriptors.local import sift
from featfw_plugins.descriptors.local.patches import LENGTH
from featfw_plugins.descriptors.local.sampling import sample_rows

SIDE = 256

_SAMPLE = 30_000
_ITERATIONS = 25


class VisualWords(Descriptor):
    """Learns visual words, and names the nearest for each patch."""

    words: int = param(200, "The size of the codebook", minimum=2, maximum=900)
    stride: Literal[4, 8] = param(4, "Pixels between patches, at 256×256")
    codebook: Array = learned("words", LENGTH)

    value_range = (0, 1)

    @property
    def libraries(self) -> tuple[str, ...]:
        return () if self.fitted else ("sklearn.cluster",)

    def learn(self, images: Iterable[Image], seed: int) -> None:
        from sklearn.cluster import KMeans
        from threadpoolctl import threadpool_limits

        patches = sample_rows(images, self._patches, _SAMPLE, seed)
        kmeans = KMeans(self.words, n_init=1, max_iter=_ITERATIONS, random_state=seed)
        with threadpool_limits(1, user_api="openmp"):  # Threads would change the rounding.
            self.codebook = kmeans.fit(patches).cluster_centers_

    def nearest_words(self, image: Image) -> Array:
        """Return the word of each patch, in the order of `patch_centres`."""
        products = self._patches(image) @ self.codebook.T
        return _nearest(products, np.einsum("ij,ij->i", self.codebook, self.codebook))

    def _patches(self, image: Image) -> Array:
        return image.view(sift.dense_sift, SIDE, self.stride)


@kernel(fastmath=True)
def _nearest(products: Array, norms: Array) -> Array:
    """Find the least distance and then its word, since both passes vectorise and one would not."""
    words = np.empty(len(products), np.intp)
    for row in range(len(products)):
        distances = products[row]
        least = np.float32(1e30)
        for word in range(len(norms)):
            distances[word] = norms[word] - np.float32(2) * distances[word]
            least = min(least, distances[word])
        first = np.int32(len(norms) - 1)
        for word in range(len(norms)):
            first = min(first, np.int32(word) if distances[word] == least else np.int32(len(norms)))
        words[row] = first
    return words
