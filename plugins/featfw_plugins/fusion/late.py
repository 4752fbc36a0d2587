"""Late fusion: one classifier for each descriptor."""

from collections.abc import Sequence

import numpy as np

from featfw import Array, Block, Fusion, learned, softmax_weights


class Late(Fusion):
    """Train a classifier on each block, and add their scores with weights.

    The weights are those that best predict the training labels from cross-validated scores.
    """

    weights: Array = learned()

    def fuse(self, blocks: Sequence[Block]) -> Sequence[Block]:
        return blocks

    def fit_merge(self, scores: Sequence[Array], labels: Array) -> None:
        self.weights = softmax_weights(scores, labels)

    def merge(self, scores: Sequence[Array]) -> Array:
        return np.tensordot(self.weights, np.array(scores), 1)
