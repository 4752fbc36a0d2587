"""featfw leaves the program that calls it as it found it."""

import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from PIL import Image
from threadpoolctl import ThreadpoolController, threadpool_limits

import featfw
from featfw.support import blas
from featfw.support.threads import serial_blas
from helpers import blobs, noise, trained

WAIT_SECONDS = 60


@pytest.fixture
def blas_threads():
    """Give BLAS three threads, and return a function that tells how many it has."""
    libraries = ThreadpoolController().select(user_api="blas")
    if not libraries.info():
        pytest.skip("this NumPy has no BLAS whose threads can be set")
    limit = libraries.limit(limits=3)
    with threadpool_limits(None):  # This gives up control, as in a program that never set it.
        pass
    yield lambda: {library["num_threads"] for library in libraries.info()}
    with limit:
        pass


class Pausing(featfw.Descriptor):
    """Waits in the middle of a call until the test lets it go on."""

    def __post_init__(self):
        super().__post_init__()
        self.inside, self.go_on = threading.Event(), threading.Event()

    def clone(self):
        return self

    def names(self):
        return ["zero"]

    def describe(self, image):
        self.inside.set()
        self.go_on.wait(WAIT_SECONDS)
        return [0]


def test_blas_is_restored_when_the_first_of_two_calls_ends_first(blas_threads):
    descriptors, calls = (Pausing(), Pausing()), []
    with ThreadPoolExecutor(2) as pool:
        for descriptor in descriptors:
            calls.append(pool.submit(featfw.Extractor([descriptor]).transform, [noise()]))
            assert descriptor.inside.wait(WAIT_SECONDS)
        seen = []
        for descriptor, call in zip(descriptors, calls, strict=True):
            seen.append(blas_threads())
            descriptor.go_on.set()
            call.result()
        assert [*seen, blas_threads()] == [{1}, {1}, {3}]


def test_blas_is_limited_on_our_threads_although_the_program_has_set_it(blas_threads):
    with threadpool_limits(2, user_api="blas"):
        for seen in featfw.ordered_map(lambda _: blas_threads(), range(20), 2):
            assert seen == {1}
            time.sleep(0.01)  # The other threads go on meanwhile.
        assert blas_threads() == {2}


def test_training_leaves_the_programs_random_numbers_and_warnings_alone():
    def state():
        return np.random.get_state()[1].tobytes(), np.random.get_state()[2], warnings.filters[:]  # noqa: NPY002

    trained("svm-rbf", *blobs())  # Importing scikit-learn adds filters.
    before = state()
    with warnings.catch_warnings(action="error"):
        stalled = trained("svm-linear:c=1e9", *blobs(separation=0))
    assert "did not converge" in stalled.warning
    trained("svm-rbf", *blobs())
    assert state() == before


class Library:
    internal_api, num_threads = "blis", 4

    def set_num_threads(self, threads):
        self.num_threads = threads


class PerThreadLibrary(Library, threading.local):
    internal_api = "mkl"


def test_a_library_that_is_loaded_later_is_limited_and_restored(monkeypatch):
    library = Library()
    with serial_blas:
        monkeypatch.setattr(blas, "_libraries", lambda _: [library])
        with serial_blas:
            assert library.num_threads == 1
    assert library.num_threads == 4


def test_a_setting_for_each_thread_is_limited_and_restored_in_each(monkeypatch):
    library = PerThreadLibrary()
    monkeypatch.setattr(blas, "_libraries", lambda _: [library])

    def inside_and_after():
        with serial_blas:
            inside = library.num_threads
        return inside, library.num_threads

    with serial_blas, ThreadPoolExecutor(1) as pool:
        assert pool.submit(inside_and_after).result() == (1, 4)
        assert list(featfw.ordered_map(lambda _: library.num_threads, range(2), 2)) == [1, 1]
    assert library.num_threads == 4


def test_a_suspended_prediction_holds_no_setting(blas_threads, scenes):
    limit = Image.MAX_IMAGE_PIXELS
    paths = sorted(scenes.glob("*/*"))[:1] * 2 + [scenes / "missing.jpg"] * 300
    with closing(featfw.predict(paths, runtime=featfw.Runtime(jobs=1))) as predictions:
        assert next(predictions).label == "indoor"
        assert (blas_threads(), Image.MAX_IMAGE_PIXELS) == ({3}, limit)


def test_the_default_threads_follow_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 37)
    assert [featfw.Runtime(jobs=jobs).threads for jobs in (None, -2, -99, 3)] == [37, 36, 1, 3]
