"""Folders as users have them."""

import os
import shutil
import socket
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from featfw import Runtime, UsageError
from featfw.features.table import Features
from featfw.samples.folders.data_set import read_data_set
from featfw.samples.folders.walk import MAX_DEPTH, find_images
from featfw.samples.splits import assign_folds, hold_out
from featfw.samples.table import Samples
from featfw.search.copy_check import CopyCheck
from helpers import FEATFW, fill, noise, read_csv, save


def split(folder, seed):
    samples = read_data_set(folder)
    check = CopyCheck(Features(samples, 256, Runtime()), "bytes")
    return hold_out(check.grouped(samples, least=3), seed)


def test_clutter_is_neither_an_image_nor_a_class(tmp_path, caplog):
    fill(tmp_path, "a", "b", "__MACOSX/a", ".ipynb_checkpoints", "a/@eaDir", "b/.thumbs")
    for name in (".DS_Store", "a/._0.png", "a/Thumbs.db", "README.md", "b/README"):
        (tmp_path / name).write_text("clutter")
    samples = read_data_set(tmp_path)
    assert (samples.classes, len(samples.training.sources), samples.left_out) == (["a", "b"], 6, [])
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


@pytest.mark.slow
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
    samples = read_data_set(tmp_path / "data")
    assert samples.classes == ["a", "b"]
    found = [os.path.relpath(path, a) for path in samples.training.sources[:-2]]
    assert found == ["deep/0.png", "deep/1.png", "out/0.png", "out/1.png"]


def test_a_split_is_found_in_any_case_and_val_is_not_a_class(tmp_path):
    fill(tmp_path, "Train/Indoor", "Train/café", "Test/indoor ", "Test/cafe\u0301", "val/indoor")
    samples = read_data_set(tmp_path)
    assert samples.classes == ["café", "Indoor"]
    assert samples.test.labels.tolist() == [0, 0, 0, 1, 1, 1]
    assert all("/Test/" in path for path in samples.test.sources)


def test_val_tests_when_there_is_no_test_and_train_alone_is_split(tmp_path):
    fill(tmp_path, "train/a", "train/b")
    assert len(split(tmp_path, 0).test.sources) == 2
    fill(tmp_path, "val/a")
    assert len(read_data_set(tmp_path).test.sources) == 3


def test_the_folder_may_be_named_from_inside_a_class(tmp_path, monkeypatch):
    monkeypatch.chdir(fill(tmp_path, "a", "b") / "a")
    assert read_data_set("..").classes == ["a", "b"]


def test_photos_of_trains_are_a_class(tmp_path):
    assert read_data_set(fill(tmp_path, "bus", "train")).classes == ["bus", "train"]


def test_an_image_outside_any_class_is_reported(tmp_path):
    stray = save(fill(tmp_path, "a", "b") / "stray.png", noise())
    assert read_data_set(tmp_path).left_out == [(str(stray), "not in a class folder")]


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
        read_data_set(fill(tmp_path, *folders))


def test_an_empty_or_tiny_class_is_named(tmp_path):
    (fill(tmp_path, "a", "b") / "c").mkdir()
    with pytest.raises(UsageError, match="class 'c' has 0"):
        read_data_set(tmp_path)
    for number in range(3):
        save(tmp_path / "c" / f"{number}.png", noise(seed=99))
    with pytest.raises(UsageError, match=r"class 'c' has 1 .* besides 2 copies"):
        split(tmp_path, 0)
    (tmp_path / "c" / "2.png").unlink()
    fill(tmp_path, "c", count=2)
    with pytest.raises(UsageError, match=r"class 'c' has 2 .* at least 3"):
        split(tmp_path, 0)


def test_the_seed_decides_the_split(tmp_path):
    fill(tmp_path, "a", "b", count=10)
    first, again, other = (split(tmp_path, seed).test.sources for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("seed", range(5))
def test_splits_and_folds_keep_copies_together(tmp_path, seed):
    fill(tmp_path, "a", "b", count=10)
    shutil.copytree(tmp_path / "a", tmp_path / "a" / "copies")
    samples = split(tmp_path, seed)
    train, test = (
        {path.read_bytes() for path in map(Path, part.sources)}
        for part in (samples.training, samples.test)
    )
    assert not train & test
    assert np.bincount(samples.test.labels).tolist() == [6, 3]
    pairs = replace(Samples.of([""] * 40, "ab", np.arange(40) % 2), groups=np.arange(40) % 20)
    folds = assign_folds(pairs, seed)
    assert np.array_equal(folds[:20], folds[20:])
    assert np.bincount(folds).tolist() == [8] * 5


def test_a_class_of_two_means_two_folds():
    folds = assign_folds(Samples.of([""] * 10, "ab", [0] * 8 + [1] * 2), 0)
    assert set(folds) == set(folds[8:]) == {0, 1}
