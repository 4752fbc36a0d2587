"""One-vs-one SVMs by LIBSVM, on a kernel matrix that is computed beforehand.

Importing this module imports scikit-learn, so the SVMs do that only when they train.
"""

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from featfw import Array
from featfw_plugins.classifiers.svm.machines import Machines

_CACHE_MEGABYTES = 200
# `SVC` draws a seed that these machines do not use. It must not come from the program's generator.
_UNUSED_RANDOM = np.random.RandomState(0)


def solve(kernel: Array, labels: Array, weights: Array, c: float, patience: int) -> Machines:
    """Return the machines, after at most `patience` iterations for each row."""
    svm = SVC(
        kernel="precomputed",
        C=c,
        cache_size=_CACHE_MEGABYTES,
        max_iter=patience * max(len(labels), 100),
        random_state=_UNUSED_RANDOM,
    )
    # A search solves hundreds of small problems, which would take longer to check than to solve.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svm.fit(kernel, labels, weights)
    support, multipliers = svm.support_, svm.dual_coef_
    classes, own = len(svm.classes_), labels[support]
    alphas = np.zeros((len(own), classes), np.float32)
    alphas[own[:, None] != np.arange(classes)] = np.abs(multipliers.T).ravel()
    bias = np.zeros((classes, classes))
    # With two classes, scikit-learn gives the margin of the second class over the first.
    bias[np.triu_indices(classes, 1)] = -svm.intercept_ if classes == 2 else svm.intercept_
    # C only bounds the multipliers, so it has no more effect once none of them reaches it.
    at_bound = alphas >= 0.999999 * c * weights[support, None]
    return Machines(support, own, alphas, bias - bias.T, svm.fit_status_ == 0, not at_bound.any())
