from featfw import Scaler
from helpers import blobs, create


def test_nothing_changes():
    assert (create(Scaler, "none").transform(blobs()[0]) == blobs()[0]).all()
