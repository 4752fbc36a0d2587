import pytest
from sklearn.svm import SVC

from helpers import assert_margins_like, blobs, trained


@pytest.mark.parametrize("counts", [(50, 90), (60, 30, 40, 50)])
def test_a_fixed_c_gives_libsvms_own_margins(counts):
    assert_margins_like("svm-linear:c=0.1", SVC(C=0.1, kernel="linear"), counts)


def test_the_state_does_not_grow_with_the_training_set():
    small, large = (trained("svm-linear", *blobs((n, n))).get_state() for n in (20, 200))
    assert [array.shape for array in small.values()] == [array.shape for array in large.values()]
