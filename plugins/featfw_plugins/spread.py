"""How far apart the rows of a block are."""

import numpy as np

from featfw import Block

_ROWS = 256


def total_variance(block: Block) -> float:
    """Return the sum of the features' variances, which is half the mean squared distance."""
    first = block.take(slice(0, 1))
    sums, squares = np.zeros(block.shape[1]), 0.0
    for start in range(0, len(block), _ROWS):
        offsets = block.take(slice(start, start + _ROWS)) - first
        sums += offsets.sum(axis=0)
        squares += float(np.einsum("ij,ij->i", offsets, offsets).sum(dtype=float))
    return max(0.0, squares / len(block) - float(sums @ sums) / len(block) ** 2)
