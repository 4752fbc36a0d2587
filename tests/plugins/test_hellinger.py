import numpy as np

from featfw import Scaler
from helpers import create


def test_rows_become_signed_roots_of_shares_and_an_empty_row_stays_zero():
    scaled = create(Scaler, "hellinger").transform(np.float32([[9, 16], [-9, 16], [0, 0]]))
    assert np.allclose(scaled, [[0.6, 0.8], [-0.6, 0.8], [0, 0]])
