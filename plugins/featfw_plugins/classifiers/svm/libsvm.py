"""One-vs-one SVMs by LIBSVM, on a kernel matrix that is computed beforehand.

Importing this module imports scikit-learn, so the SVMs do that only when they train.
"""

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from featfw import Array
from featfw_plugins.classifiers.svm.machines import Machines


class _QuietSvc(SVC):  # type: ignore[misc]
    """Leaves `fit_status_` to its caller. A filter for the warning would be process-wide."""

    def _warn_from_fit_status(self) -> None:
        pass


def solve(kernel: Array, labels: Array, weights: Array, c: float, patience: int) -> Machines:
    """Return the machines, after at most `patience` iterations for each row."""
    limit = patience * max(len(labels), 100)
    svc = _QuietSvc(C=c, kernel="precomputed", max_iter=limit, random_state=0)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svc.fit(kernel, labels, sample_weight=weights)
    classes, own = len(svc.classes_), labels[svc.support_]
    alphas = np.zeros((len(own), classes), np.float32)
    alphas[own[:, None] != np.arange(classes)] = np.abs(svc.dual_coef_.T).ravel()
    bias = np.zeros((classes, classes))
    # With two classes scikit-learn flips the sign, so that positive means the second.
    bias[np.triu_indices(classes, 1)] = -svc.intercept_ if classes == 2 else svc.intercept_
    # C only bounds the multipliers, so it has no more effect once none of them reaches it.
    at_bound = alphas >= 0.999999 * c * weights[svc.support_, None]
    return Machines(
        svc.support_, own, alphas, bias - bias.T, not svc.fit_status_, not at_bound.any()
    )
