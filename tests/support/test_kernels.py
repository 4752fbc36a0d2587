"""The cache of compiled kernels never gives old code, and never stops a run."""

import resource
import subprocess
import sys

import numpy as np
import pytest

from featfw.support.kernel_files import kernel_files
from helpers import FEATFW

pytestmark = pytest.mark.slow

KERNELS = """
import featfw
import settings
from settings import FACTOR, TABLE, Pair, helper, replaced

@featfw.kernel()
def constant(x): return x * FACTOR
@featfw.kernel()
def attribute(x): return x * settings.FACTOR
@featfw.kernel()
def array(x): return x * TABLE[0]
@featfw.kernel()
def call(x): return helper(x)
@featfw.kernel()
def overloaded(x): return replaced(x)
@featfw.kernel()
def sliced(x): return x * TABLE[:1][0]
@featfw.kernel()
def first(pair): return pair.a
def field(x): return first(Pair(2 * x, 3 * x))
"""
SETTINGS = """
from collections import namedtuple
import numba.extending, numpy as np
import featfw

FACTOR = {0}
TABLE = np.array([FACTOR])
Pair = namedtuple("Pair", {1!r})
@featfw.kernel()
def helper(x): return x * {0}
def replaced(x): ...
@numba.extending.overload(replaced)
def _(x): return lambda x: x * {0}
"""
PLUGIN = """
import featfw
from settings import FACTOR

@featfw.kernel()
def total(grey): return FACTOR + 0 * grey[0, 0]

class Mine(featfw.Descriptor):
    def names(self): return ["value"]
    def describe(self, image): return [total(image.pixels[..., 0])]
"""


@pytest.fixture(autouse=True)
def _own_kernels(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "compiled"))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def write_settings(folder, factor):
    (folder / "settings.py").write_text(SETTINGS.format(factor, "a b" if factor == 2 else "b a"))


def python(source, **options):
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def test_a_change_in_another_file_reaches_the_machine_code(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    kinds = "constant, attribute, array, call, overloaded, field, sliced"
    source = f"from kernels import *; print(*(f(1) for f in ({kinds})), "
    source += "len(call.stats.cache_hits) * len(sliced.stats.cache_hits))"
    for factor, loaded in ((2, "0"), (3, "0"), (2, "1")):
        write_settings(tmp_path, factor)
        assert python(source) == [str(factor)] * 7 + [loaded]


def test_a_global_that_changes_in_a_running_program_poisons_no_later_one(tmp_path):
    (tmp_path / "live.py").write_text(
        "import featfw\nFACTOR = 2\n"
        "@featfw.kernel()\ndef inner(x): return x * FACTOR\n"
        "@featfw.kernel()\ndef outer(x): return inner(x)\n"
    )
    change = "live.FACTOR = 3; print(live.outer(1))"
    assert python(f"import live; live.inner(1); {change}") == ["2"]  # As with Numba itself.
    assert python(f"import live; {change}") == ["3"]


@pytest.fixture
def plugin(tmp_path):
    write_settings(tmp_path, 2)
    folder = tmp_path / "plugin"
    folder.mkdir()
    (folder / "mine.py").write_text(PLUGIN)
    (folder / "mine.toml").write_text('[descriptors]\nmine = "mine.py:Mine"\n')
    return folder


def extract(folder, scenes, *options):
    words = "--descriptors", "mine", "--registry", folder / "mine.toml", *options
    output = folder.parent / "out.npz"
    done = subprocess.run(
        [*FEATFW, "extract", scenes / "indoor" / "000.jpg", *words, "--output", output],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return np.load(output)["features"].item(), "Compiling" in done.stderr


def test_an_edit_elsewhere_and_a_moved_folder_give_the_right_features(plugin, scenes, tmp_path):
    assert extract(plugin, scenes) == (2, True)
    write_settings(tmp_path, 3)
    assert extract(plugin, scenes) == (3, True)
    assert extract(plugin.rename(tmp_path / "moved"), scenes, "--no-cache")[0] == 3


def test_damaged_files_are_compiled_again_and_clear_removes_them(plugin, scenes, cli):
    extract(plugin, scenes)
    for damage in (lambda _: b"", lambda content: content[:900] + bytes(99) + content[999:]):
        for file in kernel_files():
            if file.suffix == ".nbc":
                file.write_bytes(damage(file.read_bytes()))
        assert extract(plugin, scenes, "--no-cache") == (2, True)
    assert extract(plugin, scenes, "--no-cache") == (2, False)
    assert "Kernels  1 compiled" in cli("cache", "info").out
    cli("cache", "clear")
    assert not kernel_files()


def test_a_full_disk_does_not_stop_a_kernel(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    write_settings(tmp_path, 2)

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    for before in (fill_disk, None):
        assert python("import kernels; print(kernels.call(1))", preexec_fn=before) == ["2"]


def test_a_second_process_compiles_nothing_for_any_built_in(scenes):
    source = f"""
import featfw, numba.core.event, pathlib
from featfw.registry.lookup import Registry
photos = sorted(pathlib.Path({str(scenes)!r}).glob("*/*"))[::4]
labels = [photo.parent.name for photo in photos]
alone = featfw.Runtime(jobs=1)
with numba.core.event.install_recorder("numba:compile") as compilations:
    for entry in Registry().entries:
        if entry.kind == "descriptor" and entry.name not in ("dinov2", "siglip", "onnx"):
            featfw.Library(photos, descriptors=entry.name, runtime=alone).similar(photos[0])
        if entry.kind == "classifier":
            featfw.ImageClassifier("fast", classifier=entry.name, n_jobs=1).fit(photos, labels)
    featfw.duplicates(photos)
print(len(compilations.buffer))
"""
    assert python(source) != ["0"]
    assert python(source) == ["0"]


def test_the_programs_own_functions_keep_numbas_usual_cache(tmp_path):
    (tmp_path / "both.py").write_text(
        "import featfw, numba\n"
        "@featfw.kernel()\ndef ours(): return 1\n"
        "ours()\n"
        "@numba.njit(cache=True)\ndef theirs(): return 2\n"
    )
    ours, theirs = python("import both; print(both.ours.stats[0], both.theirs.stats[0])")
    assert ours.endswith("featfw-kernels")
    assert "featfw-kernels" not in theirs
