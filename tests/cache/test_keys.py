"""The libraries behind a descriptor: when they are imported, and how they reach its cache key."""

import subprocess
import sys
from importlib.metadata import version

import cv2
import pytest

import featfw
from featfw.cache import keys
from featfw.features.describer import Describer
from helpers import needs_deep_extra

WATCHED_RUN = """
import sys, threading

def watch(event, arguments):
    heavy = ("sklearn", "scipy", "cv2", "numba", "llvmlite", "onnxruntime", "onnx")
    if threading.current_thread() is not threading.main_thread():
        if event == "os.putenv" or (event == "import" and arguments[0] in heavy):
            print(event, arguments[0])

sys.addaudithook(watch)
import featfw
pipeline = featfw.Pipeline.choose({})
featfw.run(
    sys.argv[1], pipeline, degradation=featfw.Degradation(0, 1), runtime=featfw.Runtime(jobs=2)
)
"""


@pytest.mark.parametrize(
    "parts",
    [
        "",
        "descriptors='bof:words=5,sigma:region=foreground', classifier='svm-approx'",
        "descriptors='cld', classifier='svm-linear'",
    ],
)
@pytest.mark.slow
def test_no_heavy_import_runs_on_a_working_thread(parts, own_scenes):
    source = WATCHED_RUN.format(parts)
    done = subprocess.run(
        [sys.executable, "-c", source, own_scenes], capture_output=True, text=True
    )
    assert (done.returncode, done.stdout) == (0, ""), done.stderr


def changed_keys(upgrade):
    descriptors = featfw.Pipeline.choose(descriptors="sigma:region=foreground,sigma").descriptors

    def every_key():
        keys._shared_versions.cache_clear()
        blurred = Describer(descriptors[1:], 256, damages=(featfw.Degradation(blur=1).damage,))
        return Describer(descriptors, 256).keys + blurred.keys

    before = every_key()
    with pytest.MonkeyPatch.context() as patch:
        upgrade(patch)
        after = every_key()
    assert every_key() == before
    return [old != new for old, new in zip(before, after, strict=True)]


def test_upgrading_opencv_changes_the_keys_of_only_what_uses_it():
    assert changed_keys(lambda patch: patch.setattr(cv2, "__version__", "99")) == [1, 0, 1]


def test_upgrading_the_heic_decoder_changes_every_key():
    def newer(name):
        return "99" if name == "pillow-heif" else version(name)

    assert all(changed_keys(lambda patch: patch.setattr(keys, "version", newer)))


@needs_deep_extra
def test_upgrading_the_network_runtime_changes_its_key(monkeypatch):
    descriptors = featfw.Pipeline.choose("deep").descriptors
    before = Describer(descriptors, 256).keys
    monkeypatch.setattr("onnxruntime.__version__", "99")
    assert Describer(descriptors, 256).keys != before


@pytest.mark.slow
def test_keys_do_not_depend_on_what_else_the_program_has_imported():
    program = (
        "import featfw; from featfw.features.describer import Describer; "
        "print(Describer(featfw.Pipeline.choose(descriptors='cld,hog').descriptors, 256).keys)"
    )
    keys = [
        subprocess.check_output([sys.executable, "-c", imports + program])
        for imports in ("", "import matplotlib.figure, pandas; ")
    ]
    assert keys[0] == keys[1]
