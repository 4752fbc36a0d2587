import io
import json
import zipfile

import numpy as np
import pytest

import featfw
from featfw.learning.model_file import READY_MODEL
from helpers import FIXTURES, write_registry
from pins import PINNED


@pytest.fixture(scope="module")
def labelled(scenes):
    paths = sorted(scenes.glob("*/*"))
    return paths, [path.parent.name for path in paths]


def rewritten(folder, change, compression=zipfile.ZIP_STORED, source=FIXTURES / "format-1.featfw"):
    """Copy the fixture after `change` has edited its manifest and members."""
    with zipfile.ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["model.json"])
    change(manifest, members)
    with zipfile.ZipFile(folder / "changed", "w", compression) as archive:
        for name, content in (members | {"model.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return folder / "changed"


def npy(array=None, **header):
    file = io.BytesIO()
    if array is None:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f4", "fortran_order": False} | header
        )
    else:
        np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    "options",
    [
        {"descriptors": "color-fisher,cld", "fusion": "balanced:weights=2/1", "max_side": 64},
        {
            "descriptors": "cld,ehd",
            "fusion": "late",
            "scaler": "minmax",
            "classifier": "svm-linear",
        },
        {"descriptors": "lbp", "scaler": "hellinger", "classifier": "svm-intersection"},
        {"descriptors": "cld", "classifier": "svm-approx"},
        {"descriptors": "cld", "classifier": "knn"},
    ],
)
def test_a_loaded_model_predicts_exactly_what_it_did(labelled, tmp_path, options):
    classifier = featfw.ImageClassifier(**options).fit(*labelled)
    classifier.save(tmp_path / "a")
    loaded, paths = featfw.load(tmp_path / "a"), labelled[0]
    probabilities = loaded.predict_proba(paths)
    assert np.array_equal(probabilities, classifier.predict_proba(paths))
    assert np.allclose(probabilities.sum(axis=1), 1)
    assert np.array_equal(loaded.predict(paths), loaded.classes_[probabilities.argmax(axis=1)])
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_the_format_1_fixture_still_predicts_the_same():
    expected = json.loads((FIXTURES / "format-1.json").read_text())
    found = featfw.load(FIXTURES / "format-1.featfw").predict_proba(
        [FIXTURES / "mpeg7" / n for n in expected]
    )
    assert np.allclose(found, list(expected.values()), atol=5e-3)


def replace_array(content):
    def change(_, members):
        members["descriptors/0/means.npy"] = content

    return change


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m, _: m.update(format=4), "format 4, newer .* Upgrade"),
        (lambda m, _: m["descriptors"][1].update(name="sky"), "'sky', which is not installed"),
        (lambda m, _: m["fusion"].update(name="os:system"), "not installed"),
        (lambda m, _: m["descriptors"][1].update(version=99), "version 99 of the descriptor"),
        (
            lambda m, _: m["descriptors"][0]["parameters"].update(gaussians=10**9),
            "gaussians must be",
        ),
        (lambda m, _: m["descriptors"].pop(), "damaged"),
        (lambda m, _: m["classes"].append("third"), "damaged"),
        (lambda m, _: m.pop("scalers"), "damaged"),
        *(
            (lambda m, _, classes=classes: m.update(classes=classes), "distinct names")
            for classes in ([None, 1], ["a", 1], [["a"], ["b"]], "ab", ["a", "a"], {"a": 1, "b": 2})
        ),
        (lambda m, _: m.update(format=2, offsets=[0]), "one finite offset for each class"),
        (replace_array(npy(shape=(10**6, 10**6))), "claims the shape"),
        (replace_array(npy(np.zeros((2, 2)))), "should have the shape"),
        (replace_array(npy(np.array([print], object))), "not plain numbers"),
    ],
)
def test_a_model_that_cannot_be_used_names_the_cause(tmp_path, change, message):
    with pytest.raises(featfw.ModelError, match=message):
        featfw.load(rewritten(tmp_path, change))


@pytest.mark.parametrize("model", ["mpeg7", "covariance", "words", "hmax", "knn"])
def test_no_array_can_be_cut_short_unnoticed(model, tmp_path):
    file = PINNED / "format-1" / f"{model}.featfw"
    arrays = {name: a for name, a in np.load(file).items() if name != "model.json" and a.size > 1}
    # Alone, and together with the other arrays of its plugin, so that those agree on the length.
    for start in {*arrays, *(name.rpartition("/")[0] for name in arrays)}:

        def cut(_, members, start=start):
            cut = {name: a[..., :1] for name, a in arrays.items() if name.startswith(start)}
            members.update({f"{name}.npy": npy(array) for name, array in cut.items()})

        with pytest.raises(featfw.ModelError, match="damaged"):
            featfw.load(rewritten(tmp_path, cut, source=file))


def test_a_model_that_was_zipped_again_is_not_called_damaged(tmp_path):
    with pytest.raises(featfw.ModelError, match=r"zipped again with compression.* zip -0"):
        featfw.load(rewritten(tmp_path, lambda *_: None, zipfile.ZIP_DEFLATED))
    for inner in ("scenes.featfw", "scenes/model.json"):
        with zipfile.ZipFile(tmp_path / "outer.zip", "w") as archive:
            archive.writestr(inner, "")
        with pytest.raises(featfw.ModelError, match=f"is an archive that holds {inner}"):
            featfw.load(tmp_path / "outer.zip")


def test_the_offsets_of_unequal_classes_are_saved(labelled, tmp_path):
    paths, labels = (column[14:] for column in labelled)
    classifier = featfw.ImageClassifier(descriptors="cld").fit(paths, labels)
    classifier.save(tmp_path / "a")
    assert classifier.model_.calibration.offsets.all()
    assert np.array_equal(
        featfw.load(tmp_path / "a").predict_proba(paths), classifier.predict_proba(paths)
    )


def test_truncation_and_changed_bytes_are_noticed(tmp_path):
    good = (FIXTURES / "format-1.featfw").read_bytes()
    at = good.index(b"\x93NUMPY") + 200
    for bad in (b"", good[:-40], good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :]):
        (tmp_path / "bad").write_bytes(bad)
        with pytest.raises(featfw.ModelError, match="damaged"):
            featfw.load(tmp_path / "bad")


def test_a_model_never_loads_a_registry_file_unasked(cli, scenes, tmp_path):
    registry = "--registry", write_registry(tmp_path, "return [image.grey.mean()]")
    assert not cli("train", scenes, "--descriptors", "mine", *registry, "--output", "m").code
    assert b"mine.py" not in (tmp_path / "m").read_bytes()
    assert "--registry" in cli("predict", scenes, "--model", "m").error
    assert not cli("predict", scenes, "--model", "m", *registry).code


def test_train_on_a_split_folder_uses_train_and_says_so(cli, own_scenes, tmp_path):
    (tmp_path / "data" / "test" / "other").mkdir(parents=True)
    own_scenes.rename(tmp_path / "data" / "train")
    outcome = cli("train", "data", "--descriptors", "cld", "--output", "m")
    assert "Training on indoor and outdoor in data/train" in outcome.err
    assert "from 20 images in 2 classes" in outcome.out


def test_the_ready_model_is_small_and_holds_no_rows_of_its_training_images():
    model = featfw.load().model_
    assert model.classes == ["indoor", "outdoor"]
    assert READY_MODEL.stat().st_size < 3_000_000
    assert [classifier.name for classifier in model.classifiers] == ["svm-linear"]


def test_the_ready_model_labels_photos_that_it_never_saw(shared):
    paths = sorted((shared / "data" / "sun-inout" / "test").glob("*/*"))[::10]
    assert featfw.load().score(paths, [path.parent.name for path in paths]) > 0.92
