import json
import os
import pickle
import subprocess
import sys

import pytest

import featfw
from helpers import FEATFW, PIP_INSTALL, read_csv, write_registry

GOOD = """
import featfw
import numpy as np

class Bright(featfw.Descriptor):
    "Mean brightness."
    def names(self): return ["mean"]
    def describe(self, image): return [image.pixels.mean()]

class Halve(featfw.Scaler):
    def transform(self, features): return features / 2

class First(featfw.Fusion):
    def fuse(self, blocks): return blocks[:1]

class Centroid(featfw.Classifier):
    means: featfw.Array = featfw.learned()
    def fit(self, data):
        classes = (data.block.values[data.labels == k] for k in range(data.n_classes))
        self.means = np.array([rows.mean(axis=0) for rows in classes])
    def scores(self, features): return -featfw.squared_distances(features, self.means)

@featfw.hookimpl
def featfw_descriptors():
    return {"bright": Bright, "csd": Bright, "twice": Bright, "lost": featfw.Lazy("nowhere:Lost")}
@featfw.hookimpl
def featfw_scalers(): return {"halve": Halve}
@featfw.hookimpl
def featfw_fusions(): return {"first": First}
@featfw.hookimpl
def featfw_classifiers(): return {"centroid": Centroid}
class Shade(featfw.CopyDetector):
    sketch_length = 1
    def describe(self, image): return [image.pixels.mean() // 4]
    def find(self, search): return featfw.Copies(search.sketches[:][:, 0])

@featfw.hookimpl
def featfw_copy_detectors(): return {"shade": Shade}
@featfw.hookimpl
def featfw_presets():
    parts = {"scaler": "halve", "fusion": "first", "classifier": "centroid"}
    return {"ours": featfw.Preset(descriptors="bright,csd", **parts)}
"""
PACKAGES = {
    "a_crash": "raise RuntimeError('no licence')",
    "good": GOOD,
    "rival": "import featfw, good\n@featfw.hookimpl\n"
    "def featfw_descriptors(): return {'twice': good.Bright}",
    "typo": "import featfw\n@featfw.hookimpl\ndef featfw_descriptor(): return {}",
    "unmarked": "def featfw_descriptors(): return {}",
}


def with_path(site, *words, cwd=None):
    environment = os.environ | {"PYTHONPATH": str(site)}
    return subprocess.run(words, env=environment, cwd=cwd, capture_output=True, text=True)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for name, source in PACKAGES.items():
        (folder / f"{name}.py").write_text(source)
        info = folder / f"{name}-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[featfw]\n{name} = {name}\n")
    return folder


def test_each_fault_is_listed_and_takes_nothing_else_down(site):
    listed = json.loads(with_path(site, *FEATFW, "plugins", "list", "--json").stdout)
    errors = {(row["package"], row["name"]): row["error"] for row in listed}
    assert errors["featfw", "csd"] is errors["good", "bright"] is None
    assert errors["a_crash", "a_crash"] == "RuntimeError: no licence"
    assert "Did you mean featfw_descriptors" in errors["typo", "typo"]
    assert "hookimpl" in errors["unmarked", "unmarked"]
    assert "No module named 'nowhere'" in errors["good", "lost"]
    assert errors["good", "csd"] is None
    assert "good and rival claim" in errors["good", "twice"] == errors["rival", "twice"]
    bright = next(row for row in listed if row["name"] == "bright")
    assert (bright["length"], bright["summary"]) == (1, "Mean brightness.")


def test_every_kind_comes_from_outside_and_outranks_a_built_in(site, scenes):
    done = with_path(site, *FEATFW, "run", scenes, "--preset", "ours", "--json")
    assert json.loads(done.stdout)["dimensions"] == 1 + 1
    assert "Using the descriptor 'csd' of good" in done.stderr
    assert "good and rival" in with_path(site, *FEATFW, "run", "--descriptors", "twice").stderr


def test_an_outside_copy_detector_groups_photos_but_calls_none_the_same(site, scenes):
    done = with_path(
        site, *FEATFW, "run", scenes, "--descriptors", "cld", "--copies", "shade", "--json"
    )
    result = json.loads(done.stdout)
    assert (result["copies"], result["n_test_groups"] < result["n_test"]) == ("shade", True)
    rows = read_csv(with_path(site, *FEATFW, "duplicates", scenes, "--copies", "shade").stdout)
    assert {row["relation"] for row in rows} == {"best", "edited or cropped"}


@pytest.mark.slow
def test_a_scaffolded_plugin_installs_passes_its_checks_and_runs(cli, scenes, tmp_path):
    assert "pip install -e ./featfw-sky-2" in cli("plugins", "new", "Sky-2").out
    site = tmp_path / "site"
    subprocess.run([*PIP_INSTALL, "--target", site, "./featfw-sky-2"], check=True)
    checked = with_path(site, *FEATFW, "plugins", "check", "sky-2")
    assert (checked.returncode, checked.stdout.count(" ok\n")) == (0, 13), checked.stdout
    result = with_path(site, *FEATFW, "run", scenes, "--descriptors", "csd,sky-2", "--json")
    assert json.loads(result.stdout)["dimensions"] == 64 + 12
    tested = with_path(site, sys.executable, "-m", "pytest", cwd=tmp_path / "featfw-sky-2")
    assert "27 passed" in tested.stdout


@pytest.mark.parametrize(
    ("name", "message"), [("sky", "exists"), ("csd", "taken"), ("../x", "cannot be a name")]
)
def test_scaffolding_overwrites_nothing(cli, tmp_path, name, message):
    (tmp_path / "featfw-sky").mkdir()
    assert message in cli("plugins", "new", name).error
    assert [path.name for path in tmp_path.rglob("*")] == ["featfw-sky"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("raise OSError('truncated')", "OSError: truncated"),
        ("return [1, 2]", "shape (2,) in place of 1 values"),
        ("return [np.nan]", "nan as 'value'"),
        ("return None", "None in place of real numbers"),
        ("image.pixels[0] = 0", "read-only"),
    ],
)
def test_a_faulty_descriptor_stops_the_run_naming_itself_and_the_image(
    cli, scenes, tmp_path, body, message
):
    error = cli(
        "run", scenes, "--descriptors", "cld,mine", "--registry", write_registry(tmp_path, body)
    ).error
    assert all(part in error for part in ("descriptor 'mine'", f"{scenes}/indoor/", message))


def test_a_registry_file_is_loaded_only_when_asked_and_as_windows_saves_it(cli, tmp_path):
    registry = write_registry(tmp_path, "return [1]").rename(tmp_path / "registry.toml")
    text = registry.read_text() + '[presets.Both]\ndescriptors = ["mine", "cld"]\n'
    registry.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "No plugin or preset" in cli("plugins", "show", "mine").error
    assert (
        cli("plugins", "show", "both", "--registry", registry, "--json").json["descriptors"]
        == "mine,cld"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[descriptor.x]\nclass = 'a:B'", "Did you mean descriptors"),
        ("[descriptors.x]\nklass = 'a:B'", "Did you mean class"),
        ("[presets.x]\nfusion = 'late'", "needs the key 'descriptors'"),
        ("[descriptors\n", "line 1"),
        ("descriptors.x = 'json:JSONDecoder'", "not a subclass of featfw.Descriptor"),
        ("descriptors.x = 'featfw:Descriptor'", "does not define describe and names"),
    ],
)
def test_a_wrong_registry_file_names_the_cause(cli, tmp_path, text, message):
    (tmp_path / "r.toml").write_text(text)
    assert message in cli("run", "--descriptors", "x", "--registry", "r.toml").error


def test_show_gives_parameters_invariants_and_source(cli):
    facts = cli("plugins", "show", "csd:bins=128", "--json").json
    assert (facts["length"], facts["parameters"][0]["default"]) == (128, 64)
    assert [invariant["name"] for invariant in facts["invariants"]] == ["flips", "quarter turns"]
    text = cli("plugins", "show", "csd").out
    assert all(part in text for part in ("MPEG-7", "one of 32, 64, 128, 256", "quarter turns"))


def test_a_users_plugin_keeps_a_name_that_featfw_took_later(cli, own_scenes, tmp_path):
    own = "--registry", write_registry(tmp_path, "return [image.pixels.mean()]", name="zernike")
    assert not cli("train", own_scenes, "--descriptors", "zernike", "--output", "built-in").code
    assert not cli("train", own_scenes, "--descriptors", "zernike", *own, "--output", "own").code
    # Each model gets the plugin that it was trained with, and never the other.
    assert featfw.load("own", registry=own[1]).model_.dimensions == 1
    (descriptor,) = featfw.load("built-in", registry=own[1]).model_.descriptors
    assert pickle.loads(pickle.dumps(descriptor)).names() == descriptor.names() != ["value"]
    assert "is not installed" in cli("predict", own_scenes, "--model", "own").error
