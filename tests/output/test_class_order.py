"""LIBSVM and ARFF files that are used together give each class the same number."""

import json
import shlex
from pathlib import Path

import pytest
from scipy.io import arff

import featfw
from helpers import noise, save


def fill(*folders, count=1):
    for number, folder in enumerate(folders):
        for index in range(count):
            save(Path(folder, f"{index}.png"), noise(seed=10 * number + index))


@pytest.fixture
def numbers(cli):
    """Return each row's number in a LIBSVM file, having checked that an ARFF file agrees."""

    def extract(*words):
        for name in ("out.libsvm", "out.arff"):
            outcome = cli("extract", *words, "--descriptors", "cld", "--output", name)
            assert outcome.code == 0, outcome.err
        codes = [int(line.split()[0]) for line in Path("out.libsvm").read_text().splitlines()]
        legend = json.loads(Path("out.libsvm.json").read_text())["labels"]
        rows, header = arff.loadarff("out.arff")
        assert list(header["class"][1]) == list(legend.values())
        assert [name.decode() for name in rows["class"]] == [legend[str(code)] for code in codes]
        return codes

    return extract


def test_the_parts_of_a_split_agree(numbers, monkeypatch):
    fill("data/train/beach", "data/train/forest", "data/train/street")
    fill("data/Test/Forest", "data/Test/street", "data/val/cave")
    assert numbers("data/train") == [1, 3, 4]
    assert numbers("data/Test") == numbers("data/Test/Forest", "data/Test/street") == [3, 4]
    assert numbers("data") == [3, 4, 1, 3, 4, 2]
    monkeypatch.chdir("data/val")
    assert numbers(".") == [2]


def test_a_folder_that_merely_lies_in_one_named_test_is_no_part_of_a_split(numbers):
    fill("test/photos/x", "test/photos/y", "test/drawings/z")
    assert numbers("test/photos") == [1, 2]


def test_a_model_gives_its_order_and_other_classes_follow(cli, numbers):
    fill("all/beach", "all/Forest", "all/street", count=3)
    fill("some/alley", "some/forest", "some/street")
    cli("train", "all", "--descriptors", "cld", "--output", "m")
    assert numbers("some", "--model", "m") == [4, 2, 3]


def test_the_order_is_printed_and_can_be_given(cli, numbers):
    fill("all/beach, sandy", "all/forest", "some/Forest")
    note = cli("extract", "all", "--descriptors", "cld", "--output", "a.libsvm").err
    assert "1 = beach, sandy, 2 = forest" in note
    option = shlex.split(note[note.index("--classes") :].splitlines()[0])
    assert numbers("some", *option) == [2]
    featfw.extract("some", "cld", output="b.libsvm", classes=["x", "y", "forest"])
    assert Path("b.libsvm").read_text().startswith("3 ")


@pytest.mark.parametrize(
    ("classes", "output", "message"),
    [
        ("beach,forrest", "a.arff", "'forest' is not in --classes"),
        ("forest,Forest", "a.arff", "each class once"),
        ("forest,,beach", "a.libsvm", "each class once"),
        ("forest", "a.csv", "Leave out --classes"),
    ],
)
def test_a_wrong_list_of_classes_is_refused(cli, classes, output, message):
    fill("data/forest")
    words = "--descriptors", "cld", "--classes", classes, "--output", output
    assert message in cli("extract", "data", *words).error
