"""A distance that weighs a difference by the size of the two values, which are never negative."""

import numpy as np

from featfw import Array, kernel
from featfw.distances import Distance


class RelativeManhattan(Distance):
    """The sum of |a − b| / (1 + a + b), which Huang and others (1997) call d₁."""

    def between(self, queries: Array, points: Array) -> Array:
        return _relative_sums(queries, points)


@kernel(fastmath=True)
def _relative_sums(queries: Array, points: Array) -> Array:
    sums = np.empty((len(queries), len(points)), np.float32)
    for column in range(len(points)):
        for row in range(len(queries)):
            query, point, total = queries[row], points[column], np.float32(0)
            for i in range(len(query)):
                total += abs(query[i] - point[i]) / (np.float32(1) + query[i] + point[i])
            sums[row, column] = total
    return sums
