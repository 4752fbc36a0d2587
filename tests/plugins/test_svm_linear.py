import warnings

import pytest
from sklearn.svm import SVC

from helpers import assert_margins_like, blobs, model_of, trained


@pytest.mark.parametrize("counts", [(50, 90), (60, 30, 40, 50)])
def test_a_fixed_c_gives_libsvms_own_margins(counts):
    assert_margins_like("svm-linear:c=0.1", SVC(C=0.1, kernel="linear"), counts)


def test_a_c_that_stalls_the_solver_is_bounded_and_said_once(caplog):
    with warnings.catch_warnings(action="error"):
        filters = list(warnings.filters)
        model_of(*blobs((40, 40), separation=0.3), classifier="svm-linear:c=1e9")
        assert warnings.filters == filters
    assert caplog.text.count("did not converge with C = 1e+09") == 1


def test_the_state_does_not_grow_with_the_training_set():
    small, large = (trained("svm-linear", *blobs((n, n))).get_state() for n in (20, 200))
    assert [array.shape for array in small.values()] == [array.shape for array in large.values()]
