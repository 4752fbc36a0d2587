"""Finding the parts and the classes in data sets as they are published."""

import logging
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

import featfw
from featfw.samples.folders.data_set import read_data_set
from helpers import fill


def expand(pattern):
    """Return the folders of a pattern with braces, in which `@` stands for `{forest,sea}`."""
    words = pattern.replace("@", "{forest,sea}")
    script = f"printf '%s\\n' {words}"
    return subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.split(
        "\n"
    )[:-1]


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda pattern: fill(Path("data"), *expand(pattern), count=4)


def folders_of(part):
    return {str(Path(path).parent.relative_to("data")) for path in part.sources} if part else set()


@pytest.mark.parametrize(
    ("train", "test", "unused"),
    [
        ("training_set/@", "test_set/@", ""),
        ("seg_train/seg_train/@", "seg_test/seg_test/@", "seg_pred/seg_pred"),
        ("train/train/@", "test/test/@", ""),
        ("train/train/@", "test/forest", ""),
        ("archive/v2/TrainData/@", "archive/v2/TestData/@", ""),
        ("'Training Images'/@", "'Validation Images'/@", ""),
        ("train2017/@", "val2017/@", ""),
        ("scenes-train/images/@", "scenes-test/images/@", ""),
        ("Entraînement/@", "Test/@", "Validation/@"),
        ("训练集/@", "测试集/@", ""),
        ("photos/@", "test/@", ""),
        ("@", "test/@", ""),
        ("@/train", "@/test", "@/val"),
        ("train/@", "test/@", "train_augmented/@ again/{train,test}/@"),
        ("train/@", "valid/@", "test"),
        ("train/@", "dev/@", "test/unknown"),
        ("train/@", "test/@", "dev/@"),
        ("train/train/@", "train/val/@", "test/test"),
        ("train/@/images", "", "{test,val}/images"),
        ("train/@", "", "test/test_images samples"),
        ("train/{f/forest,s/sea}", "val/{f/forest,s/sea}", ""),
        ("{f/forest,s/sea}", "", ""),
        ("download/@", "", ""),
        ("scenes/scenes/@", "", ""),
        ("@", "", "scenes/@"),
        ("@/2024", "", ""),
        ("@/{2023,2024-06,'March 2025',raw,'batch 2',100CANON}", "", ""),
        ("wrapper/@/{2023,2024}", "", ""),
        ("forest/{oak,pine} sea/{calm,rough}", "", ""),
        ("@ @/{day,night}/.hidden", "", ""),
    ],
)
def test_the_classes_and_parts_are_those_that_were_meant(tree, train, test, unused):
    samples = read_data_set(tree(f"{train} {test} {unused}"))
    assert samples.classes == ["forest", "sea"]
    assert folders_of(samples.training) == {f for f in expand(train) if ".hidden" not in f}
    assert folders_of(samples.test) == set(expand(test)) - {""}
    for part in filter(None, (samples.training, samples.test)):
        assert all(samples.classes[n] in p for p, n in zip(part.sources, part.labels, strict=True))


@pytest.mark.parametrize(
    "pattern",
    [
        "{bus,train}/{2023,2024}",
        "{train_station,test_tube,bus}",
        "{train_station,test_station,bus,car,van}",
        "train_station/{hall,platform} beach",
        "{A,B}/{A1,A2}/.hidden {A,B}",
        "{church,market}/{inside,outside} abbey beach cave",
    ],
)
def test_classes_that_look_like_something_else_stay_classes(tree, pattern):
    root = tree(pattern)
    assert set(read_data_set(root).classes) == {folder.name for folder in root.iterdir()}


def test_a_wrapper_may_have_notes_and_a_cover_beside_it(tree):
    root = tree("images/@")
    fill(root, ".", count=1)
    (root / "annotations").mkdir()
    (root / "annotations" / "boxes.xml").write_text("<boxes/>")
    samples = read_data_set(root)
    assert (samples.classes, len(samples.left_out)) == (["forest", "sea"], 1)


@pytest.mark.parametrize(
    ("pattern", "empty", "message"),
    [
        ("indoor/{2023,2024}", "", "only the class 'indoor'"),
        ("indoor/{kitchen,hall}", "outdoor", "class 'outdoor' has 0"),
        ("{training_set,test_set}", "", "no class folders"),
        ("{seg_train/seg_train,seg_test/seg_test}", "", "no class folders"),
        ("{train,test}/images", "", "no class folders"),
        ("train/@ test/{forest,cave}", "", "test class 'cave' is not in"),
    ],
)
def test_no_model_is_made_of_what_are_not_classes(tree, pattern, empty, message):
    root = tree(pattern)
    (root / empty).mkdir(exist_ok=True)
    with pytest.raises(featfw.UsageError, match=message):
        read_data_set(root)


@pytest.mark.parametrize("empty", ["test", "test/forest"])
def test_an_empty_test_part_is_passed_over_with_a_note(tree, caplog, empty):
    caplog.set_level(logging.INFO, "featfw")
    root = tree("train/@")
    (root / empty).mkdir(parents=True)
    assert read_data_set(root).tested.sum() == 0
    (line,) = caplog.messages
    assert "forest and sea in data/train; testing on a share" in line


def test_one_line_says_what_was_understood(tree, caplog):
    caplog.set_level(logging.INFO, "featfw")
    read_data_set(tree("{seg_train/seg_train,valid}/@ test"))
    assert caplog.messages == [
        "Training on forest and sea in data/seg_train/seg_train; testing on data/valid; "
        "not using data/test (it has no labelled photos)."
    ]


@pytest.mark.parametrize(
    ("pattern", "readings"),
    [
        ("{oslo,rome}/@", ["forest,sea 8+8", "forest,sea 12+4", "oslo,rome 12+4"]),
        ("{2023,2024}/@", ["forest,sea 8+8", "forest,sea 12+4", "2023,2024 12+4"]),
        ("part1/{a1,a2} part2/{b1,b2}", ["a1,a2,b1,b2 12+4", "part1,part2 12+4"]),
        ("train/{steam,diesel} bus", ["diesel,steam 6+2", "bus,train 9+3"]),
        ("images/@ thumbs", ["forest,sea 6+2", "images,thumbs 9+3"]),
        ("train/@ test_a/@ test_b/forest", ["forest,sea 8+8", "forest,sea 8+4"]),
        ("{train_a,train_b,test}/@", ["forest,sea 8+8", "forest,sea 8+8"]),
        ("{big,small}/{train,test}/@", ["forest,sea 8+8", "big,small 22+10"]),
        (
            "{train,test}/{oslo,rome}/@",
            ["forest,sea 8+8", "forest,sea 16+16", "oslo,rome 16+16"],
        ),
    ],
)
@pytest.mark.slow
def test_a_doubt_stops_the_run_and_each_command_shown_works(cli, tree, pattern, readings):
    tree(pattern)
    error = cli("run", "--descriptors", "cld", "data/", "--json").error
    results = [cli(*shlex.split(command)[1:]).json for command in re.findall("`(.*?)`", error)]
    assert [f"{','.join(r['classes'])} {r['n_train']}+{r['n_test']}" for r in results] == readings


def test_the_commands_shown_for_train_work_too(cli, tree):
    tree("{oslo,rome}/@")
    error = cli("train", "data", "--descriptors", "cld", "--output", "m").error
    found = []
    for command in re.findall("`(.*?)`", error):
        assert cli(*shlex.split(command)[1:]).code == 0
        found.append(featfw.load("m").classes_.tolist())
    assert found == [["forest", "sea"], ["forest", "sea"], ["oslo", "rome"]]


@pytest.mark.parametrize("test", ["data/later", "data/later/", "other"])
def test_a_given_test_folder_is_no_class_and_may_be_wrapped(tree, test):
    root = tree("@ later/@")
    fill(Path("other"), *expand("wrapper/{train,test/test}/@"))
    samples = read_data_set(root, test)
    assert samples.classes == ["forest", "sea"]
    assert not any("train" in path for path in samples.test.sources)
    assert set(samples.test.labels) == {0, 1}


def test_extract_labels_photos_as_run_does(tree):
    root = tree("{seg_train/seg_train,seg_test/seg_test}/@ seg_pred/seg_pred")
    for depth, expected in ((None, {"", "forest", "sea"}), (1, {f.name for f in root.iterdir()})):
        featfw.extract(root, "cld", output="out.npz", class_depth=depth)
        with np.load("out.npz") as stored:
            assert set(stored["labels"]) == expected
            assert all(n in p for p, n in zip(stored["paths"], stored["labels"], strict=True))
