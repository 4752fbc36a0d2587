"""Nothing that a release computed or stored drifts."""

import json
import zipfile

import numpy as np
import pytest

import featfw
from featfw.registry.lookup import BUILT_IN, Registry
from pins import IMAGES, PINNED, SPECS, can_run, descriptor_of, values_file, values_of

MODELS = {
    f"{listing.parent.name}/{file}": facts
    for listing in sorted(PINNED.glob("format-*/expected.json"))
    for file, facts in json.loads(listing.read_text()).items()
}
FORMAT_1_PLUGINS = {
    *("scd", "csd", "cld", "htd", "ehd", "sigma", "covariance", "gist", "lbp"),
    *("bof", "spm", "hmax", "fisher", "color-fisher", "dinov2"),
    *("zscore", "minmax", "hellinger", "none", "concat", "balanced", "late"),
    *("svm-rbf", "svm-linear", "svm-intersection", "svm-approx", "knn"),
}
FORMAT_2_PLUGINS = FORMAT_1_PLUGINS | {
    *("dcd", "color-histogram", "color-moments", "correlogram", "hog", "phog", "zernike"),
    *("phash", "haralick", "vlad", "siglip", "onnx", "svm-compact"),
}
# How far a vector may move, as a share of its length. Processors round differently, which can
# give a patch to another word or Gaussian. Whole numbers may not move at all.
ROUNDING = {"bof": 5e-3, "spm": 1e-2, "fisher": 1e-3, "color-fisher": 2e-3, "vlad": 1e-2}
INT8_ROUNDING = 0.1  # One value that rounds the other way changes how all later ones round.


@pytest.mark.parametrize("spec", SPECS)
def test_a_descriptor_gives_the_values_of_its_version(spec):
    if not can_run(spec):
        pytest.skip("the deep extra is not installed")
    descriptor = descriptor_of(spec)
    assert values_file(descriptor).exists(), "Record the new version with `python tests/pins.py`."
    pinned, found = np.load(values_file(descriptor)), values_of(descriptor)
    assert list(descriptor.names()) == pinned["names"].tolist()
    expected = pinned["values"]
    whole = np.array_equal(expected, expected.round())
    allowed = 0 if whole else ROUNDING.get(descriptor.name, 1e-4)
    if descriptor.arguments.get("precision") == "int8":
        allowed = INT8_ROUNDING
    drift = np.linalg.norm(found - expected, axis=1) / np.linalg.norm(expected, axis=1)
    assert drift.max() <= allowed, "If the values are meant to change, raise `version`."


def test_every_built_in_descriptor_is_pinned():
    entries = (entry for entry in Registry().entries if entry.package == BUILT_IN)
    names = {entry.name for entry in entries if entry.kind == "descriptor"}
    assert names - set(SPECS) == {"onnx"}  # Its values are those of the user's network.


@pytest.mark.parametrize("file", MODELS)
def test_a_released_model_predicts_what_it_did_also_when_saved_again(file, tmp_path):
    expected = MODELS[file]
    if not all(map(can_run, expected["descriptors"])):
        pytest.skip("the deep extra is not installed")
    classifier = featfw.load(PINNED / file)
    found = classifier.predict_proba(IMAGES)
    assert classifier.classes_.tolist() == expected["classes"]
    tolerance = 0.1 if "int8" in file else 2e-2 if "bfloat16" in file else 5e-4
    assert abs(found - expected["probabilities"]).max() < tolerance
    familiarity = expected.get("familiarity", np.nan)
    assert np.allclose(
        classifier.familiarity(IMAGES), familiarity, atol=max(tolerance, 5e-3), equal_nan=True
    )
    classifier.save(tmp_path / "again")
    assert np.array_equal(featfw.load(tmp_path / "again").predict_proba(IMAGES), found)


@pytest.mark.parametrize(("number", "plugins"), [(1, FORMAT_1_PLUGINS), (2, FORMAT_2_PLUGINS)])
def test_the_models_of_a_format_use_every_plugin_of_its_release(number, plugins):
    used = set()
    for file in PINNED.glob(f"format-{number}/*.featfw"):
        with zipfile.ZipFile(file) as archive:
            manifest = json.loads(archive.read("model.json"))
        assert manifest["format"] == number
        parts = (*manifest["descriptors"], *manifest["scalers"], *manifest["classifiers"])
        used |= {record["name"] for record in (*parts, manifest["fusion"])}
    assert used == plugins
