"""Folders as users have them."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

from featfw import UsageError
from featfw.data.dataset import read_dataset
from featfw.data.splits import assign_folds, group_copies
from featfw.data.walk import MAX_DEPTH, find_images
from helpers import FEATFW, fill, noise, read_csv, save


def test_clutter_is_neither_an_image_nor_a_class(tmp_path, caplog):
    fill(tmp_path, "a", "b", "__MACOSX/a", ".ipynb_checkpoints", "a/@eaDir", "b/.thumbs")
    for name in (".DS_Store", "a/._0.png", "a/Thumbs.db", "README.md", "b/README"):
        (tmp_path / name).write_text("clutter")
    dataset = read_dataset(tmp_path)
    assert (dataset.classes, len(dataset.train.paths), dataset.skipped) == (["a", "b"], 6, [])
    assert not caplog.records


def test_images_are_found_by_any_spelling_and_by_content(tmp_path):
    names = ["[1].png", "a.JPG", "b.jpeg", "c.jfif", "d.cr2", "download", "e.jpg_large"]
    for name in names:
        save(tmp_path / name, noise(), format="PNG")
    os.mkfifo(tmp_path / "pipe")
    assert find_images(tmp_path) == [str(tmp_path / name) for name in names]


@pytest.fixture
def special_files(tmp_path, monkeypatch):
    """Things that are named like photos in `data/a`, and that cannot be read like files."""
    fill(tmp_path, "data/a", "data/b", count=5)
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    os.mkfifo("data/a/pipe.jpg")
    Path("data/a/link.jpg").symlink_to(tmp_path / "pipe")
    Path("data/a/device.jpg").symlink_to(os.devnull)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("data/a/socket.jpg")
    return {f"data/a/{name}.jpg" for name in ("pipe", "link", "device", "socket")}


def test_special_files_named_like_photos_are_listed(special_files):
    assert special_files < set(find_images("data"))


def test_special_files_are_skipped_with_a_reason(special_files):
    def featfw(*words):
        return subprocess.run([*FEATFW, *words], capture_output=True, text=True, timeout=120)

    rows = read_csv(featfw("predict", "data", "pipe").stdout)
    assert {row["path"] for row in rows if row["error"]} == special_files | {"pipe"}
    warnings = featfw("run", "data", "--descriptors", "cld").stderr
    assert all(f"Skipping {path}: " in warnings for path in special_files)


def test_folders_are_walked_down_to_a_stated_depth(tmp_path):
    deepest = tmp_path.joinpath(*"d" * MAX_DEPTH)
    photo = save(deepest / "a.png", noise())
    assert find_images(tmp_path) == [str(photo)]
    (deepest / "d").mkdir()
    with pytest.raises(UsageError, match=f"in {tmp_path}/d are .* limit is {MAX_DEPTH} levels"):
        find_images(tmp_path)


def test_sub_folders_links_and_loops_are_walked_once(tmp_path):
    fill(tmp_path, "data/a/deep", "data/b", "elsewhere", count=2)
    a = tmp_path / "data" / "a"
    links = {"again": "deep", "up": "..", "deep/loop": a, "self": "self", "0.png": "deep/0.png"}
    for name, target in (links | {"out": tmp_path / "elsewhere", "out2": "out"}).items():
        (a / name).symlink_to(target)
    (tmp_path / "data" / "loop").symlink_to(".")
    dataset = read_dataset(tmp_path / "data")
    assert dataset.classes == ["a", "b"]
    found = [os.path.relpath(path, a) for path in dataset.train.paths[:-2]]
    assert found == ["deep/0.png", "deep/1.png", "out/0.png", "out/1.png"]


def test_a_split_is_found_in_any_case_and_val_is_not_a_class(tmp_path):
    fill(tmp_path, "Train/Indoor", "Train/café", "Test/indoor ", "Test/cafe\u0301", "val/indoor")
    dataset = read_dataset(tmp_path)
    assert dataset.classes == ["café", "Indoor"]
    assert dataset.test.labels.tolist() == [0, 0, 0, 1, 1, 1]
    assert all("/Test/" in path for path in dataset.test.paths)


def test_val_tests_when_there_is_no_test_and_train_alone_is_split(tmp_path):
    fill(tmp_path, "train/a", "train/b")
    assert len(read_dataset(tmp_path).split(0).test.paths) == 2
    fill(tmp_path, "val/a")
    assert len(read_dataset(tmp_path).test.paths) == 3


def test_the_folder_may_be_named_from_inside_a_class(tmp_path, monkeypatch):
    monkeypatch.chdir(fill(tmp_path, "a", "b") / "a")
    assert read_dataset("..").classes == ["a", "b"]


def test_photos_of_trains_are_a_class(tmp_path):
    assert read_dataset(fill(tmp_path, "bus", "train")).classes == ["bus", "train"]


def test_an_image_outside_any_class_is_reported(tmp_path):
    stray = save(fill(tmp_path, "a", "b") / "stray.png", noise())
    assert read_dataset(tmp_path).skipped == [(str(stray), "not in a class folder")]


@pytest.mark.parametrize(
    ("folders", "message"),
    [
        (["train/a", "train/b", "test/c"], "test class 'c' is not in"),
        (["a"], "only the class 'a'"),
        (["."], "no class folders"),
        (["train", "test"], "no class folders"),
        (["test/a", "test/b"], "no train/"),
    ],
)
def test_a_wrong_layout_names_the_cause(tmp_path, folders, message):
    with pytest.raises(UsageError, match=message):
        read_dataset(fill(tmp_path, *folders))


def test_an_empty_or_tiny_class_is_named(tmp_path):
    (fill(tmp_path, "a", "b") / "c").mkdir()
    with pytest.raises(UsageError, match="class 'c' has 0"):
        read_dataset(tmp_path)
    fill(tmp_path, "c", count=2)  # The same pixels as a's.
    with pytest.raises(UsageError, match=r"class 'c' has 0 .* besides 2 copies"):
        read_dataset(tmp_path).split(0)
    fill(tmp_path, "a", "b", "c", count=2)
    with pytest.raises(UsageError, match=r"class 'c' has 2 .* at least 3"):
        read_dataset(tmp_path).split(0)


def test_the_seed_decides_the_split(tmp_path):
    dataset = read_dataset(fill(tmp_path, "a", "b", count=10))
    assert dataset.split(1).test.paths == dataset.split(1).test.paths != dataset.split(2).test.paths


@pytest.mark.parametrize("seed", range(5))
def test_splits_and_folds_keep_copies_together(tmp_path, seed):
    fill(tmp_path, "a", "b", count=10)
    shutil.copytree(tmp_path / "a", tmp_path / "a" / "copies")
    split = read_dataset(tmp_path).split(seed)
    train, test = (
        {path.read_bytes() for path in map(Path, part.paths)} for part in (split.train, split.test)
    )
    assert not train & test
    assert np.bincount(split.test.labels).tolist() == [6, 3]
    folds = assign_folds(np.arange(40) % 2, group_copies([*range(20), *range(20)]), seed)
    assert np.array_equal(folds[:20], folds[20:])
    assert np.bincount(folds).tolist() == [8] * 5


def test_a_class_of_two_means_two_folds():
    folds = assign_folds(np.array([0] * 8 + [1] * 2), np.arange(10), 0)
    assert set(folds) == set(folds[8:]) == {0, 1}
