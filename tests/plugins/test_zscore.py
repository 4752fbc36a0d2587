from sklearn.preprocessing import StandardScaler

from helpers import assert_scales_like


def test_zscore_equals_scikit_learns_and_a_constant_feature_becomes_zero():
    assert_scales_like("zscore", StandardScaler())
