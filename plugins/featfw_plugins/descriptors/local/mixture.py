"""A mixture of Gaussians with diagonal covariances.

Each point is shared among the Gaussians in proportion to their weighted densities at it. Both a
step of expectation-maximisation (EM) and a Fisher vector need only each Gaussian's sums of those
shares, of the shares times the points, and of the shares times the points' squares.

A row of `moments` is a point followed by its squares. A log density is linear in that row, so one
matrix product gives them all. Few Gaussians are likely for any one point, and the rest are skipped,
which departs from the exact sums by under a thousandth of a point for each Gaussian skipped.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from featfw import Array, kernel

CHUNK = 512
"""Points are handled this many at a time, so that they stay in the processor's cache."""

_ITERATIONS = 30
_SEEDING_POINTS = 5000
_VARIANCE_FLOOR = 1e-4
_COUNT_FLOOR = 1e-3  # This keeps a Gaussian that is left with no points from dividing by zero.
_NEGLIGIBLE = 7.0  # A Gaussian this far below the best in log-likelihood gets no share of a point.


class Mixture(NamedTuple):
    """One weight, and one row of means and of variances, for each Gaussian."""

    weights: Array
    means: Array
    variances: Array

    def sums(self, chunks: Iterable[Array]) -> tuple[Array, Array]:
        """Return each Gaussian's share of the points, and of their moments."""
        weights, means, variances = self
        slopes = np.hstack([means / variances, -0.5 / variances]).T.astype(np.float32)
        offsets = np.log(weights) - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=1)
        offsets = offsets.astype(np.float32)
        counts, sums = np.zeros(len(weights)), np.zeros(slopes.shape[::-1], np.float32)
        for moments in chunks:
            _accumulate(moments @ slopes, offsets, moments, counts, sums)
        return counts, sums


def fit_mixture(moments: Array, gaussians: int, seed: int) -> Mixture:
    """Run a fixed number of EM steps from k-means++ seeds.

    Through `Mixture.sums`, a step is several times as fast as scikit-learn's.
    """
    from sklearn.cluster import kmeans_plusplus

    points = moments[:: -(-len(moments) // _SEEDING_POINTS), : moments.shape[1] // 2].astype(float)
    means = kmeans_plusplus(points, gaussians, random_state=seed)[0]
    # The Gaussians start narrow and round, so that each point goes to its nearest seed.
    variances = np.full_like(means, 0.1 * points.var(axis=0).mean() + _VARIANCE_FLOOR)
    mixture = Mixture(np.full(gaussians, 1 / gaussians), means, variances)
    for _ in range(_ITERATIONS):
        counts, sums = mixture.sums(moments[i : i + CHUNK] for i in range(0, len(moments), CHUNK))
        counts += _COUNT_FLOOR
        means, squares = np.hsplit(sums / counts[:, None], 2)
        variances = np.maximum(squares - means**2, 0) + _VARIANCE_FLOOR
        mixture = Mixture(counts / counts.sum(), means, variances)
    return mixture


@kernel(fastmath=True)
def _accumulate(scores: Array, offsets: Array, moments: Array, counts: Array, sums: Array) -> None:
    """Add each point's shares to `counts` and `sums`. Scores plus offsets are log densities."""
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
