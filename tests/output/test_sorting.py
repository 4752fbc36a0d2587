"""`predict --sort-into`."""

import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import featfw
from featfw.output.folder_names import folder_names
from featfw.samples.folders.clutter import SORTED_MARK
from helpers import read_csv, save

MODEL = "--model", "m"


@pytest.fixture(scope="module")
def model(scenes, tmp_path_factory):
    file = tmp_path_factory.mktemp("model") / "m"
    featfw.train(scenes, featfw.Pipeline.choose(descriptors="cld,ehd,lbp"), output=file)
    return file


@pytest.fixture(autouse=True)
def _library(cli, model, scenes):
    shutil.copy(model, "m")
    for label in ("indoor", "outdoor"):
        Path("lib", label).mkdir(parents=True)
        for number, photo in enumerate(sorted((scenes / label).iterdir())[:5]):
            shutil.copy(photo, f"lib/{label}/{label[0]}{number}.jpg")
    save(Path("lib/black.png"), np.zeros((60, 80), np.uint8))


@pytest.fixture(params=["linked", "copied"])
def how(request, monkeypatch):
    def no_links(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    if request.param == "copied":
        monkeypatch.setattr(os, "link", no_links)
    return request.param


def tree(folder):
    files = (
        file for file in Path(folder).rglob("*") if file.is_file() and file.name != SORTED_MARK
    )
    return {str(f.relative_to(folder)): (f.read_bytes(), f.stat().st_mtime_ns) for f in files}


def test_each_photo_goes_under_its_label_or_under_unsure(cli, how):
    Path("lib/broken.jpg").write_bytes(b"no")
    before = tree("lib")
    least = np.median([p.probability for p in featfw.predict("lib", "m") if not p.error])
    outcome = cli("predict", "lib", *MODEL, "--sort-into", "out", "--min-probability", least)
    expected = {}
    for p in featfw.predict("lib", "m"):
        if not p.error:
            folder = "unsure" if p.familiarity < 0.05 or p.probability < least else p.label
            expected[f"{folder}/{Path(p.path).name}"] = before[p.path.removeprefix("lib/")]
    assert tree("out") == expected
    assert "unsure/black.png" in expected
    assert len({name.partition("/")[0] for name in expected}) == 3
    assert tree("lib") == before
    assert f"11 photos into out: 11 {how}" in outcome.err
    assert Path("out/unsure/black.png").samefile("lib/black.png") == (how == "linked")


@pytest.mark.parametrize("root", ["out", "lib/sorted", "lib", "."])
@pytest.mark.usefixtures("how")
def test_a_repeated_or_interrupted_run_adds_only_what_is_missing(cli, root):
    for label in ("indoor", "outdoor"):
        Path("lib", label).rename(f"lib/from {label}")
    first = cli("predict", "lib", *MODEL, "--sort-into", root)
    whole = tree(".")
    again = cli("predict", "lib", *MODEL, "--sort-into", root)
    assert (again.out, tree(".")) == (first.out, whole)
    assert "11 there already" in again.err
    shutil.rmtree(Path(root, "unsure"))
    next(Path(root, "indoor").iterdir()).unlink()
    assert cli("predict", "lib", *MODEL, "--sort-into", root).out == first.out
    assert tree(".") == whole


@pytest.mark.usefixtures("how")
def test_equal_names_are_kept_apart_and_nothing_is_replaced(cli):
    name = "x" * 251 + ".png"
    for number, level in enumerate([0, 1, 2, 2, 2]):  # The last three are the same file's copies.
        save(Path(f"blank/{number}/{name}"), np.full((9, 9), level, np.uint8))
    Path("out/unsure").mkdir(parents=True)
    Path("out/unsure", name).write_text("mine")
    for _ in range(2):
        assert not cli("predict", "blank", *MODEL, "--sort-into", "out").code
        contents = sorted(content for content, _ in tree("out").values())
        assert contents == sorted([b"mine", *(content for content, _ in tree("blank").values())])


def test_a_copy_that_fails_leaves_nothing_behind(cli, monkeypatch):
    def full(_, target):
        Path(target).write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "link", lambda *_: os.stat(""))  # noqa: PTH116
    monkeypatch.setattr(shutil, "copyfile", full)
    assert "No space left" in cli("predict", "lib", *MODEL, "--sort-into", "out").error
    assert not tree("out")


def test_a_linked_photo_is_sorted_as_the_photo_and_not_as_the_link(cli):
    Path("link.png").symlink_to("lib/black.png")
    featfw.predict("link.png", "m", sort_into="out")
    assert not Path("out/unsure/link.png").is_symlink()
    assert Path("out/unsure/link.png").samefile("lib/black.png")


def test_the_unsure_photos_can_be_sorted_again(cli):
    cli("predict", "lib", *MODEL, "--sort-into", "out", "--min-probability", 1)
    assert len(read_csv(cli("predict", "out/unsure", *MODEL, "--sort-into", "out").out)) == 11
    assert tree("out/indoor")


def test_any_class_name_becomes_one_folder_of_its_own():
    names = ["..", ".", "../up", "/etc", r"a\..\b", "C:", "a/b", "a_b", "A_B", "unsure", "UNSURE"]
    names += ["nul", "COM1.txt", ".hidden", "end.", " ", "a\0b", "é" * 300, "é" * 301, "\udce9", 7]
    folders = folder_names(names)
    assert len({folder.casefold() for folder in folders.values()} | {"unsure"}) == len(names) + 1
    for folder in folders.values():
        Path("lib", folder).mkdir()
        assert Path("lib", folder).resolve().parent == Path("lib").resolve()
        assert not folder.startswith(".")
    assert [folders[name] for name in ("a_b", "../up", "nul", 7)] == ["a_b", "_._up", "_nul", "7"]


def test_a_class_cannot_lead_outside_the_folder(cli, scenes):
    paths = sorted(scenes.glob("*/*"))
    labels = ["../escaped" if path.parent.name == "indoor" else ".." for path in paths]
    featfw.ImageClassifier(descriptors="cld").fit(paths, labels).save("odd")
    before = tree(".")
    assert not cli("predict", "lib", "--model", "odd", "--sort-into", "deep/out").code
    assert {name[:9] for name in tree(".").keys() - before.keys()} == {"deep/out/"}


def test_what_is_in_the_way_is_named_before_any_work(cli):
    Path("out").mkdir()
    Path("out/indoor").symlink_to("../lib")
    assert "which is a link" in cli("predict", "lib", *MODEL, "--sort-into", "out").error
    assert "Cannot sort into m" in cli("predict", "lib", *MODEL, "--sort-into", "m").error
    assert "from 0 to 1" in cli("predict", "lib", "--min-probability", 80).error
    assert [file.name for file in Path("out").iterdir()] == ["indoor"]


@pytest.mark.parametrize("target", ["scenes/sorted", "scenes"])
def test_other_commands_pass_over_what_was_sorted_unless_it_is_named(cli, own_scenes, target):
    for folder in list(own_scenes.iterdir()):
        folder.rename(folder.with_name(f"my {folder.name}"))
    cli("predict", "scenes", *MODEL, "--sort-into", target)
    again = cli("predict", "scenes", *MODEL)
    assert len(read_csv(again.out)) == 20
    assert "which featfw sorted into" in again.err
    assert not featfw.duplicates("scenes").groups
    words = "--descriptors", "cld", "--classifier", "knn", "--json"
    assert cli("run", "scenes", *words).json["classes"] == ["my indoor", "my outdoor"]
    assert len(read_csv(cli("predict", f"{target}/indoor", *MODEL).out)) > 3


def test_a_folder_that_held_photos_before_is_not_hidden(cli, own_scenes):
    save(Path("mine/old/only copy.png"), np.zeros((8, 8, 3), np.uint8))
    cli("predict", "scenes", *MODEL, "--sort-into", "mine/old")
    assert [each.path for each in featfw.predict("mine", "m")] == ["mine/old/only copy.png"]
