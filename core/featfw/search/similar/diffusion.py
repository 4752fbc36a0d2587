"""Re-ranking by diffusion (Zhou and others 2003): what is near to many near results moves up.

1. Join the query and each of its first results to their nearest among them, with the weight
   1/√rank. A link that goes only one way keeps a tenth of its weight.
2. Divide each weight by the root of the degrees at both its ends, which gives the matrix S.
3. A result's score is its entry of (I − αS)⁻¹ for the query, summed as a series.
"""

from collections.abc import Callable

import numpy as np

from featfw.support.arrays import Array
from featfw.support.kernels import kernel

CANDIDATES = 400

_NEIGHBOURS, _ALPHA, _ONE_WAY, _STEPS = 14, 0.9, 0.1, 60


def reranked(distances: Array, among: Callable[[Array], Array]) -> Array:
    """Return new distances: under 1 for what the diffusion reaches, and else 1 more than before.

    `among` returns the distances between the photos in some places. Infinite distances stay so.
    """
    count = min(CANDIDATES, int(np.isfinite(distances).sum()))
    result: Array = distances.astype(float) + 1
    if count:
        rows = np.sort(np.argpartition(distances, count - 1)[:count])
        graph = np.zeros((count + 1, count + 1), np.float32)
        graph[0, 1:] = graph[1:, 0] = distances[rows]
        graph[1:, 1:] = among(rows)
        # In a small library, fewer neighbours keep the graph from joining all to all.
        scores = _diffused(*_nearest(graph, min(_NEIGHBOURS, count // 4 + 1)))[1:]
        result[rows[scores > 0]] = 1 / (1 + count * scores[scores > 0])
    return result


@kernel()
def _nearest(distances: Array, count: int) -> tuple[Array, Array]:
    """Return each node's nearest others, and the weight of the link to each."""
    nodes, least = np.zeros((len(distances), count), np.int64), np.empty(count, np.float32)
    for node in range(len(nodes)):
        least[:] = np.inf
        for other in range(len(nodes)):
            distance, place = distances[node, other], count - 1
            if distance < least[place] and other != node:
                while place and distance < least[place - 1]:
                    least[place], nodes[node, place] = least[place - 1], nodes[node, place - 1]
                    place -= 1
                least[place], nodes[node, place] = distance, other
    weights = np.empty(nodes.shape)
    for node in range(len(nodes)):
        for rank in range(count):
            weights[node, rank] = _ONE_WAY / np.sqrt(rank + 1)
            for back in range(count):
                if nodes[nodes[node, rank], back] == node:  # The link back adds the other half.
                    weights[node, rank] += 0.5 / np.sqrt(max(rank, back) + 1)
    return nodes, weights


@kernel(fastmath=True)
def _diffused(nodes: Array, weights: Array) -> Array:
    """Return each node's score, for a query that is node 0. Each link counts both ways."""
    degrees = np.zeros(len(nodes))
    for node, rank in np.ndindex(nodes.shape):
        degrees[node] += weights[node, rank]
        degrees[nodes[node, rank]] += weights[node, rank]
    for node, rank in np.ndindex(nodes.shape):
        weights[node, rank] *= _ALPHA / np.sqrt(degrees[node] * degrees[nodes[node, rank]])
    scores = np.zeros(len(nodes))
    for _ in range(_STEPS):
        spread = np.zeros(len(nodes))
        spread[0] = 1
        for node in range(len(nodes)):
            gathered = 0.0
            for rank in range(nodes.shape[1]):
                other = np.uintp(nodes[node, rank])
                gathered += weights[node, rank] * scores[other]
                spread[other] += weights[node, rank] * scores[node]
            spread[node] += gathered
        scores = spread
    return scores
