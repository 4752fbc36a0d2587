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

from featfw import Array, count_bits, kernel

CHUNK = 512
"""Points are handled this many at a time, so that they stay in the processor's cache."""
BLOCK = 64
"""A chunk is made of blocks of this many, which is one for each bit of a word.

BLAS multiplies so small a matrix without first copying it, which saves a fifth of its time.
"""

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

    def sums(self, chunks: Iterable[tuple[Array, int]]) -> tuple[Array, Array]:
        """Return each Gaussian's share of the points, and of their moments.

        A chunk is whole blocks of moments, and how many of its rows count.
        """
        weights, means, variances = self
        slopes = np.hstack([means / variances, -0.5 / variances]).T.astype(np.float32, order="C")
        offsets = np.log(weights) - 0.5 * (means**2 / variances + np.log(variances)).sum(axis=1)
        offsets = offsets.astype(np.float32)
        counts, sums = np.zeros(len(weights)), np.zeros(slopes.shape[::-1], np.float32)
        for moments, points in chunks:
            scores = moments.reshape(-1, BLOCK, len(slopes)) @ slopes
            _accumulate(scores, offsets, moments, points, counts, sums)
        return counts, sums


def whole_blocks(rows: int) -> int:
    """Return the least number of rows that holds so many, and fills whole blocks."""
    return rows + -rows % BLOCK


def in_blocks(rows: Array) -> Array:
    """Return the rows, followed by as many rows of zeros as fill the last block."""
    return np.pad(rows, ((0, whole_blocks(len(rows)) - len(rows)), (0, 0)))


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
    pieces = (moments[start : start + CHUNK] for start in range(0, len(moments), CHUNK))
    chunks = [(in_blocks(piece), len(piece)) for piece in pieces]
    for _ in range(_ITERATIONS):
        counts, sums = mixture.sums(chunks)
        counts += _COUNT_FLOOR
        means, squares = np.hsplit(sums / counts[:, None], 2)
        variances = np.maximum(squares - means**2, 0) + _VARIANCE_FLOOR
        mixture = Mixture(counts / counts.sum(), means, variances)
    return mixture


@kernel(fastmath=True)
def _accumulate(
    scores: Array, offsets: Array, moments: Array, points: int, counts: Array, sums: Array
) -> None:
    """Add the points' shares to `counts` and `sums`.

    `scores` is blocks × BLOCK × Gaussians, and with `offsets` gives log densities. Each block is
    transposed, so that the loops vectorise along the points.
    """
    f, u = np.float32, np.uint64
    shares = np.empty((len(offsets), BLOCK), np.float32)
    best, scales = np.empty(BLOCK, np.float32), np.empty(BLOCK, np.float32)
    for block in range(len(scores)):
        # Find each point's best log density, so that the densities can be taken relative to it.
        for i in range(BLOCK):
            best[i], scales[i] = -1e30, 0
        for g in range(len(offsets)):
            for i in range(BLOCK):
                shares[g, i] = scores[block, i, g]
        for g in range(len(offsets)):
            for i in range(BLOCK):
                best[i] = max(best[i], shares[g, i] + offsets[g])
        # Find the densities, and the factor that makes a point's sum to 1. Padding gets 0.
        for g in range(len(offsets)):
            for i in range(BLOCK):
                shares[g, i] = _exp_or_zero(shares[g, i] + offsets[g] - best[i])
                scales[i] += shares[g, i]
        for i in range(BLOCK):
            scales[i] = f(1) / scales[i] if block * BLOCK + i < points else f(0)
        # Add to each Gaussian the few points that have a share in it.
        for g in range(len(offsets)):
            sharing, count = u(0), f(0)  # This has a bit for each point with a share.
            for i in range(BLOCK):
                shares[g, i] *= scales[i]
                count += shares[g, i]
                sharing |= u(shares[g, i] > 0) << u(i)
            counts[g] += count
            own, out = shares[g], sums[g]
            while sharing:  # Two points at a time load and store the sums half as often.
                sharing, a, first = _next_point(sharing, own)
                sharing, b, second = _next_point(sharing, own)
                one, other = moments[u(block * BLOCK) + a], moments[u(block * BLOCK) + b]
                for d in range(len(out)):
                    out[d] += first * one[d] + second * other[d]


@kernel(fastmath=True, inline=True)
def _next_point(bits: np.uint64, shares: Array) -> tuple[np.uint64, np.uint64, np.float32]:
    """Return the bits without the lowest, its point, and that point's share, which is 0 if none."""
    one = np.uint64(1)
    point = count_bits(~bits & (bits - one)) % np.uint64(BLOCK)
    return bits & (bits - one), point, shares[point] if bits else np.float32(0)


@kernel(fastmath=True, inline=True)
def _exp_or_zero(log: np.float32) -> np.float32:
    """Return e^log, or 0 if that is negligible. Unlike `np.exp`, this vectorises.

    It is the sixteenth power of the Taylor series of e^(log / 16), and errs by about a millionth.
    """
    f = np.float32
    x = max(log, f(-_NEGLIGIBLE)) * f(1 / 16)
    power = f(1) + x * (f(1) + x * (f(1 / 2) + x * (f(1 / 6) + x * (f(1 / 24) + x * f(1 / 120)))))
    for _ in range(4):
        power *= power
    return power if log > f(-_NEGLIGIBLE) else f(0)
