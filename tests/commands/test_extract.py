"""Each format, read back by a reader that is not ours."""

import json
import os

import numpy as np
import pytest
from scipy.io import arff
from sklearn.datasets import load_svmlight_file

import featfw
from helpers import noise, read_csv, save

SPECS = "cld,lbp:uniform=true"
NAMES = featfw.Extractor(SPECS).get_feature_names_out().tolist()
LABELS = ["in door, {1}"] * 10 + ["outdoor"] * 10


@pytest.fixture
def extracted(cli, own_scenes, tmp_path):
    """Write a file, and return it with the paths and the features that it should hold."""
    (own_scenes / "indoor").rename(own_scenes / LABELS[0])
    paths = sorted(map(str, own_scenes.glob("*/*")))
    (own_scenes / "outdoor" / "000.jpg").touch()

    def extract(name):
        outcome = cli("extract", own_scenes, "--descriptors", SPECS, "--output", name)
        assert "000.jpg: the file is empty" in outcome.err
        return tmp_path / name, paths, np.array([featfw.describe(path, SPECS) for path in paths])

    return extract


def test_npz(extracted):
    file, paths, features = extracted("out.npz")
    stored = np.load(file, allow_pickle=False)
    assert np.array_equal(stored["features"], features)
    assert [stored[key].tolist() for key in ("paths", "names", "labels")] == [paths, NAMES, LABELS]


def test_csv(extracted):
    file, paths, features = extracted("out.CSV")
    rows = read_csv(file.read_text())
    assert np.array_equal(np.float32([[row[name] for name in NAMES] for row in rows]), features)
    assert [(row["path"], row["label"]) for row in rows] == list(zip(paths, LABELS, strict=True))


def test_arff(extracted):
    file, _, features = extracted("out.arff")
    rows, header = arff.loadarff(file)
    assert header.names() == [*NAMES, "class"]
    assert np.array_equal(np.float32(rows[NAMES].tolist()), features)
    assert [label.decode() for label in rows["class"]] == LABELS


def test_libsvm(extracted):
    file, paths, features = extracted("out.libsvm")
    matrix, codes = load_svmlight_file(file, dtype=np.float32, zero_based=False)
    legend = json.loads(file.with_name("out.libsvm.json").read_text())
    assert np.array_equal(matrix.toarray(), features)
    assert [legend["labels"][f"{code:g}"] for code in codes] == LABELS
    assert (legend["names"], legend["paths"]) == (NAMES, paths)


@pytest.mark.parametrize(
    "classes", [["child's room", "kitchen"], ["attic", "child's room"], ['12" vinyl', "a, b"]]
)
def test_scipy_reads_classes_that_hold_quotes(tmp_path, classes):
    for name in classes:
        save(tmp_path / "data" / name / "a.png", noise())
    featfw.extract(tmp_path / "data", "cld", output=tmp_path / "out.arff")
    rows, header = arff.loadarff(tmp_path / "out.arff")
    assert [label.decode() for label in rows["class"]] == list(header["class"][1]) == classes


def test_a_quotation_in_one_class_does_not_garble_the_others(tmp_path):
    for name in ("kitchen", "rock 'n' roll"):
        save(tmp_path / "data" / name / "a.png", noise())
    featfw.extract(tmp_path / "data", "cld", output=tmp_path / "out.arff")
    labels = arff.loadarff(tmp_path / "out.arff")[0]["class"].tolist()
    assert labels == [b"kitchen", rb"rock \047n' roll"]


def test_scipy_reads_classes_after_a_row_without_one(tmp_path):
    for name in ("a.png", "kitchen/a.png"):
        save(tmp_path / "data" / name, noise())
    featfw.extract(tmp_path / "data", "cld", output=tmp_path / "out.arff")
    assert arff.loadarff(tmp_path / "out.arff")[0]["class"].tolist() == [b"?", b"kitchen"]


def test_odd_names_cannot_add_lines_to_arff(cli, tmp_path):
    save(tmp_path / "data" / "it's\n@data" / os.fsdecode(b"\xe9\n1,2.png"), noise())
    save(tmp_path / "data" / "室内" / "a.png", noise())
    cli("extract", "data", "--descriptors", "cld:y=1:c=1", "--output", "out.arff")
    lines = (tmp_path / "out.arff").read_text().splitlines()
    assert lines[4] == '@attribute class {"it\'s\\\\n@data","室内"}'
    assert [line[0] for line in lines[6:]] == ["%", lines[7][0], "%", lines[7][0]]


@pytest.mark.parametrize(
    ("inputs", "labels"),
    [
        (["."], ["a", "a", "b"]),
        (["train"], ["a", "b"]),
        (["train/a", "train/b"], ["a", "b"]),
        (["train/a"], None),
        (["train/a/deep/1.png"], None),
    ],
)
def test_labels_come_from_the_folders(cli, tmp_path, inputs, labels):
    for name in ("train/a/deep/1.png", "train/b/2.png", "test/a/3.png"):
        save(tmp_path / name, noise())
    if inputs[0] == "train/a":
        (tmp_path / "train/a/deep/1.png").rename(tmp_path / "train/a/1.png")
    cli("extract", *inputs, "--descriptors", "cld", "--output", "out.npz")
    stored = np.load(tmp_path / "out.npz")
    assert (stored["labels"].tolist() if "labels" in stored else None) == labels


def test_a_descriptor_that_learns_takes_its_state_from_the_model(cli, scenes, tmp_path):
    options = "--descriptors", "bof:words=9", "--output", "out.npz"
    cli("train", scenes, "--descriptors", "cld,bof:words=9", "--max-side", 99, "--output", "m")
    cli("extract", scenes / "outdoor", *options, "--model", "m", "--no-cache")
    part = np.load(tmp_path / "out.npz")["features"]
    cli("extract", scenes, "--model", "m", "--output", "all.npz")
    assert np.array_equal(np.load(tmp_path / "all.npz")["features"][20:, 22:], part)
    assert (
        "working size is 99"
        in cli("extract", scenes, *options, "--model", "m", "--max-side", 50).error
    )
    assert (
        "has only cld, bof:words=9"
        in cli("extract", scenes, "--descriptors", "bof", "--model", "m", "--output", "x.npz").error
    )


def test_the_output_is_checked_before_any_work(cli):
    assert (
        ".npz, .csv, .parquet, .arff, .libsvm"
        in cli("extract", "missing", "--output", "a.txt").error
    )
    words = "missing.jpg", "--descriptors", "cld", "--output", "no/a.npz"
    assert "Cannot write no/a.npz" in cli("extract", *words).error
