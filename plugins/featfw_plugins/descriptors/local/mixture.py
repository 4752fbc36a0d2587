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
"""A chunk is made of blocks of this many.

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
            _accumulate(scores.reshape(len(moments), -1)[:points], offsets, moments, counts, sums)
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
def _accumulate(scores: Array, offsets: Array, moments: Array, counts: Array, sums: Array) -> None:
    """Add the points' shares to `counts` and `sums`.

    `scores` has a row for each point, and with `offsets` gives its log density in each Gaussian.
    """
    points, gaussians = np.empty(scores.size, np.uint16), np.empty(scores.size, np.uint16)
    shares, totals = np.empty(scores.size, np.float32), np.zeros(len(scores), np.float32)
    count = _likely_pairs(scores, offsets, points, gaussians, shares)
    for pair in range(count):
        shares[pair] = _exp(shares[pair])
    for pair in range(count):
        totals[points[pair]] += shares[pair]
    for pair in range(count):
        point, gaussian = points[pair], gaussians[pair]
        share = shares[pair] / totals[point]
        counts[gaussian] += share
        for d in range(sums.shape[1]):
            sums[gaussian, d] += share * moments[point, d]


@kernel(fastmath=True, stage=True)
def _likely_pairs(
    scores: Array, offsets: Array, points: Array, gaussians: Array, logs: Array
) -> int:
    """List each point with each Gaussian that gets a share of it, and return the number of pairs.

    `logs` takes each pair's log density, relative to the best for its point.
    """
    u, count = np.uint64, np.uint64(0)
    best = np.empty(len(scores), np.float32)
    is_likely = np.zeros((len(scores), len(offsets) + -len(offsets) % 64), np.uint8)
    for point in range(len(scores)):
        top = np.int32(-(2**31))
        for g in range(len(offsets)):
            top = max(top, _in_order(np.float32(scores[point, g] + offsets[g]).view(np.int32)))
        best[point] = np.int32(_in_order(top)).view(np.float32)
    for point in range(len(scores)):
        least = best[point] - np.float32(_NEGLIGIBLE)
        for g in range(len(offsets)):
            is_likely[point, g] = scores[point, g] + offsets[g] > least
    # Eight words of eight flags fold into one, whose set bits are quick to go through.
    words = is_likely.view(np.uint64)
    for point in range(len(scores)):
        for first in range(0, words.shape[1], 8):
            bits = u(0)
            for word in range(8):
                bits |= words[point, u(first + word)] << u(word)
            while bits:
                lowest = count_bits(~bits & (bits - u(1)))
                bits &= bits - u(1)
                likely = (u(first) + lowest % u(8)) * u(8) + lowest // u(8)
                points[count], gaussians[count] = point, likely
                logs[count] = scores[point, likely] + offsets[likely] - best[point]
                count += u(1)
    return int(count)


@kernel(inline=True)
def _in_order(bits: np.int32) -> np.int32:
    """Map a float's bits to an integer of the same order, or back. Their maximum vectorises."""
    return np.int32(bits ^ ((bits >> 31) & 0x7FFFFFFF))


@kernel(fastmath=True, inline=True)
def _exp(log: np.float32) -> np.float32:
    """Return e^log for a log from −7 to 0. Unlike `np.exp`, this vectorises.

    It is the sixteenth power of the Taylor series of e^(log / 16), and errs by about a millionth.
    """
    f = np.float32
    x = log * f(1 / 16)
    power = f(1) + x * (f(1) + x * (f(1 / 2) + x * (f(1 / 6) + x * (f(1 / 24) + x * f(1 / 120)))))
    for _ in range(4):
        power *= power
    return power
