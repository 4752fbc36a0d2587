"""Choosing the few rows that stand for a large training set."""

import numpy as np

from featfw import Array, TrainingSet


def draw_landmarks(data: TrainingSet, count: int) -> Array:
    """Return up to `count` rows, in order. A rare class is as likely as a common one."""
    chances, rows = data.weights(), len(data.labels)
    random = np.random.default_rng(data.seed)
    return np.sort(random.choice(rows, min(count, rows), replace=False, p=chances / chances.sum()))
