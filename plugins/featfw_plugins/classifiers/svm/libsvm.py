"""One-vs-one SVMs by LIBSVM, on a kernel matrix that is computed beforehand.

This calls the binding that scikit-learn's `SVC` calls. A search solves hundreds of small problems,
and `SVC` takes longer to check each than LIBSVM takes to solve it, all under the interpreter lock.

Importing this module imports scikit-learn, so the SVMs do that only when they train.
"""

import numpy as np
from sklearn.svm import _libsvm

from featfw import Array
from featfw_plugins.classifiers.svm.machines import Machines

_CACHE_MEGABYTES = 200


def solve(kernel: Array, labels: Array, weights: Array, c: float, patience: int) -> Machines:
    """Return the machines, after at most `patience` iterations for each row."""
    _libsvm.set_verbosity_wrap(0)
    support, _, class_sizes, multipliers, intercepts, _, _, gave_up, _ = _libsvm.fit(
        np.ascontiguousarray(kernel, float),
        labels.astype(float),
        kernel="precomputed",
        C=c,
        sample_weight=weights.astype(float),
        cache_size=_CACHE_MEGABYTES,
        max_iter=patience * max(len(labels), 100),
    )
    classes, own = len(class_sizes), labels[support]
    alphas = np.zeros((len(own), classes), np.float32)
    alphas[own[:, None] != np.arange(classes)] = np.abs(multipliers.T).ravel()
    bias = np.zeros((classes, classes))
    bias[np.triu_indices(classes, 1)] = intercepts
    # C only bounds the multipliers, so it has no more effect once none of them reaches it.
    at_bound = alphas >= 0.999999 * c * weights[support, None]
    return Machines(support, own, alphas, bias - bias.T, not gave_up, not at_bound.any())
