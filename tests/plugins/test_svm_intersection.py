import numpy as np
import pytest
from sklearn.svm import SVC

from helpers import assert_margins_like


def intersection(left, right):
    return np.minimum(left[:, None], right).sum(axis=2)


@pytest.mark.parametrize("counts", [(150, 190), (60, 30, 40)])
def test_a_fixed_c_gives_libsvms_own_margins(counts):
    assert_margins_like("svm-intersection:c=0.5", SVC(C=0.5, kernel=intersection), counts)
