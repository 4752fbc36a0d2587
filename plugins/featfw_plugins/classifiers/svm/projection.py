"""The principal components of long rows, found from the distances between a sample of them."""

import numpy as np

from featfw import Array, TrainingSet

_SPARE_DIRECTIONS = 32
_REFINEMENTS = 2
_LEAST_VARIANCE = 1e-5  # A smaller share of the first component's variance is only rounding.
_ROWS = 256


def principal_components(data: TrainingSet, count: int) -> tuple[Array, Array]:
    """Return the mean, and up to `count` orthonormal directions as columns.

    The dot products of n rows form an n×n matrix, however long the rows are. Each of its leading
    eigenvectors says how to mix the rows into one component.
    """
    # The tuning rows of a fold are fewer than the components need, so the usual number is drawn.
    rows = TrainingSet(data.block, data.labels, data.folds, data.seed).tuning_rows
    products = data.block.squared_distances(rows, data.jobs) * np.float32(-0.5)
    products -= products.mean(axis=0, dtype=float).astype(np.float32)
    products -= products.mean(axis=1, dtype=float).astype(np.float32)[:, None]
    values, vectors = _leading_eigenvectors(products, count, data.seed)
    kept = values > max(_LEAST_VARIANCE * values[-1], 1e-30)
    mixes = np.asarray(vectors[:, kept] / np.sqrt(values[kept]), np.float32)

    pieces = [slice(start, start + _ROWS) for start in range(0, len(rows), _ROWS)]
    total = sum(data.block.take(rows[piece]).sum(axis=0, dtype=float) for piece in pieces)
    centre = np.asarray(total / len(rows), np.float32)
    directions = np.zeros((len(centre), kept.sum()), np.float32)
    for piece in pieces:
        directions += (data.block.take(rows[piece]) - centre).T @ mixes[piece]
    # Rounding leaves them slightly skew, and distances along skew directions are not distances.
    overlaps, turn = np.linalg.eigh((directions.T @ directions).astype(float))
    sound = overlaps > 0.25
    return centre, directions @ (turn[:, sound] / np.sqrt(overlaps[sound])).astype(np.float32)


def _leading_eigenvectors(matrix: Array, count: int, seed: int) -> tuple[Array, Array]:
    """Return the largest eigenvalues, rising, with their vectors (Halko and others 2011)."""
    shape = len(matrix), min(len(matrix), count + _SPARE_DIRECTIONS)
    basis = np.random.default_rng(seed).standard_normal(shape, np.float32)
    for _ in range(1 + _REFINEMENTS):
        basis = np.linalg.qr(matrix @ basis)[0]
    values, vectors = np.linalg.eigh((basis.T @ matrix @ basis).astype(float))
    return values[-count:], basis @ vectors[:, -count:]
