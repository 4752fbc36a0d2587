"""How well a ranking finds the photos of a query's own class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from featfw.evaluation.metrics import jackknife_variance
from featfw.support.arrays import Array

FIGURES = "map", "precision_at_10", "anmrr", "bullseye"
RECALLS = np.linspace(0.05, 1, 20)


def query_figures(distances: Array, is_relevant: Array, most_relevant: int) -> Array:
    """Return one query's `FIGURES`, and then its precision at each of `RECALLS`.

    The arrays have an item for each photo that may be found, in an order that breaks ties.
    `most_relevant` is the largest number of relevant photos that any query has.
    """
    order = np.argsort(distances, kind="stable")
    ranks, rising = 1 + np.flatnonzero(is_relevant[order]), distances[order]
    count, own = len(ranks), rising[ranks - 1]
    # As in scikit-learn, photos at one distance are found all at once.
    precisions = np.searchsorted(own, own, "right") / np.searchsorted(rising, own, "right")
    # In MPEG-7's modified retrieval rank, all that lies beyond a window counts the same.
    window, best = min(4 * count, 2 * most_relevant), (1 + count) / 2
    average_rank = np.where(ranks <= window, ranks, 1.25 * window).mean()
    # The bullseye counts the query itself, as its own first result.
    bullseye = (1 + np.count_nonzero(ranks < 2 * (count + 1))) / (count + 1)
    figures = (
        precisions.mean(),
        np.count_nonzero(ranks <= 10) / 10,
        (average_rank - best) / (1.25 * window - best),
        bullseye,
    )
    return np.concatenate([figures, precisions[np.ceil(RECALLS * count - 1e-9).astype(int) - 1]])


@dataclass(frozen=True)
class RetrievalScores:
    """A row of `query_figures` for each query. Queries of one group are not independent."""

    rows: Array
    groups: Array

    def __getitem__(self, figure: str) -> float:
        return float(self.of_each(figure).mean())

    def of_each(self, figure: str) -> Array:
        """Return one of `FIGURES` for each query."""
        return self.rows[:, FIGURES.index(figure)]

    def interval(self, figure: str) -> tuple[float, float]:
        """Return the 95% interval of a figure, for other queries of the same library."""
        from scipy.special import stdtrit

        if (count := len(np.unique(self.groups))) < 2:
            return 0, 1
        error = math.sqrt(jackknife_variance(self.of_each(figure), self.groups))
        reach = float(stdtrit(count - 1, 0.975)) * error
        return max(0, self[figure] - reach), min(1, self[figure] + reach)

    @property
    def precisions(self) -> Sequence[float]:
        """The mean precision at each of `RECALLS`."""
        return list(self.rows[:, len(FIGURES) :].mean(axis=0).tolist())

    def to_json(self) -> dict[str, Any]:
        """Return every figure."""
        return {
            **{figure: self[figure] for figure in FIGURES},
            **{f"{figure}_interval": list(self.interval(figure)) for figure in FIGURES},
            "precision_recall": {"recall": RECALLS.round(2).tolist(), "precision": self.precisions},
        }
