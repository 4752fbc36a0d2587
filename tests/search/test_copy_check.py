"""Near copies do not flatter the figures of `run`, `compare`, `train` and `ImageClassifier`."""

import html
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageDraw

import featfw
from copy_pictures import (
    camera_trap,
    edited,
    garment,
    generator,
    photographed,
    products,
    scene,
)
from featfw.evaluation.metrics import Scores, paired_p_value
from featfw.images import opening
from helpers import save

CHEAP = "--descriptors", "cld,ehd", "--classifier", "knn:k=1"


def fill(folder, seeds, edits=()):
    for seed in seeds:
        save(Path(folder, f"{seed}.jpg"), picture := scene(seed))
        for edit in edits:
            save(Path(folder, f"{seed}-{edit}.jpg"), edited(picture, edit, seed))


@pytest.fixture(scope="module")
def random_labels(tmp_path_factory):
    """Scenes of one kind in two classes. Each has a resized copy and a burst frame beside it."""
    folder = tmp_path_factory.mktemp("random")
    fill(folder / "a", range(50), ["shrink", "burst"])
    fill(folder / "b", range(50, 100), ["shrink", "burst"])
    return folder


def test_random_labels_that_copies_share_score_chance(cli, random_labels):
    honest, leaky = (
        cli("run", random_labels, *CHEAP, "--json", *words).json
        for words in ([], ["--copies", "bytes"])
    )
    low, high = honest["accuracy_interval"]
    assert low < 0.5 < high
    assert honest["cv_accuracy"] < 0.65
    assert leaky["accuracy"] > 0.8
    assert leaky["cv_accuracy"] > 0.65
    assert (honest["n_test"], honest["n_test_groups"]) == (90, 30)
    assert high - low > 0.3  # That of 90 independent photos would be 0.2 wide.


def test_training_and_the_estimator_keep_copies_in_one_fold(random_labels, tmp_path):
    paths = sorted(random_labels.glob("*/*"))
    parts = {"descriptors": "cld,ehd", "classifier": "knn:k=1"}
    for copies, leaks in (("near", False), ("bytes", True)):
        pipeline = featfw.Pipeline.choose(**parts)
        trained = featfw.train(random_labels, pipeline, output=tmp_path / "m", copies=copies)
        fitted = featfw.ImageClassifier(**parts, copies=copies).fit(
            paths, [p.parent.name for p in paths]
        )
        assert (trained.model.cv_accuracy > 0.65) == (fitted.model_.cv_accuracy > 0.65) == leaks


def test_the_split_depends_on_no_pipeline_cache_or_jobs(random_labels):
    def tested(descriptors, max_side=256, **running):
        pipeline = featfw.Pipeline.choose(
            descriptors=descriptors, classifier="knn", max_side=max_side
        )
        return featfw.run(
            random_labels, pipeline, runtime=featfw.Runtime(**running)
        ).setting.test_paths

    expected = tested("cld", jobs=1)
    assert tested("ehd", 64, jobs=3, cache=True) == expected
    assert tested("bof:words=3:stride=8", 0, cache=True) == expected


@pytest.mark.parametrize("descriptors", ["cld", "cld,bof:words=3:stride=8"])
def test_a_large_photo_is_decoded_once(tmp_path, monkeypatch, descriptors):
    for seed in range(12):
        save(tmp_path / "ab"[seed % 2] / f"{seed}.bmp", scene(seed).resize((400, 300)))
    decoded, decode = [], opening.decode
    monkeypatch.setattr(opening, "decode", lambda c, n: decoded.append(c) or decode(c, n))
    monkeypatch.setattr("featfw.evaluation.timing.TIMED_IMAGES", 1)
    featfw.run(tmp_path, featfw.Pipeline.choose(descriptors=descriptors, classifier="knn"))
    assert 12 <= len(decoded) <= 13


def test_copies_in_a_given_test_part_are_left_out_and_shown(cli):
    fill("data/train/a", range(6)), fill("data/train/b", range(6, 12))
    fill("data/test/a", [20, 21]), fill("data/test/b", [22, 23])
    save(Path("data/test/a/small.jpg"), edited(scene(1), "shrink"))
    save(Path("data/test/a/mirror.jpg"), edited(scene(7), "mirror"))
    shutil.copy("data/train/b/8.jpg", "data/test/b/same.jpg")
    outcome = cli("run", "data", *CHEAP, "--json", "--report", "r.html")
    assert outcome.json["n_test"] == 4
    assert {file["path"]: file["reason"] for file in outcome.json["duplicates"]} == {
        "data/test/a/mirror.jpg": "a near copy of data/train/b/7.jpg",
        "data/test/a/small.jpg": "a near copy of data/train/a/1.jpg",
        "data/test/b/same.jpg": "the same bytes as data/train/b/8.jpg",
    }
    assert "data/train/b/7.jpg (b) and data/test/a/mirror.jpg (a)" in outcome.err
    section = html.unescape(Path("r.html").read_text()).partition('id="files"')[2]
    assert section.count("<img") == 2 * (3 + 1)
    assert cli("run", "data", *CHEAP, "--json", "--copies", "bytes").json["n_test"] == 6


def test_a_fixed_camera_is_not_one_lump(cli):
    for number, picture in enumerate(camera_trap(40)):
        save(Path("data", "ab"[number % 2], f"{number}.jpg"), picture)
    assert cli("run", "data", *CHEAP, "--json").json["n_test_groups"] >= 10


@pytest.mark.parametrize("command", [["run"], ["train", "--output", "m"]])
def test_too_few_groups_name_the_way_out(cli, command):
    fill("data/a", range(8))
    for number in range(12):
        save(Path(f"data/b/{number}.jpg"), photographed(scene(99), number))
    error = cli(*command, "data", *CHEAP).error
    assert all(words in error for words in ("class 'b'", "1 group", "--copies bytes"))
    assert cli(*command, "data", *CHEAP, "--copies", "bytes").code == 0
    fill("data/b", range(20, 25))
    assert "12 are copies of one scene" in cli(*command, "data", *CHEAP).err


def test_the_report_and_the_train_command_repeat_the_choice(cli, random_labels):
    words = "compare", random_labels, *CHEAP, "--copies", "bytes", "--report", "r.html", "--json"
    assert "--copies bytes" in cli(*words).json["train_command"]
    assert "were not looked for" in Path("r.html").read_text()
    assert "Choose from bytes, near" in cli("run", random_labels, "--copies", "none").error


def test_copies_add_no_evidence():
    labels = np.arange(40) % 2
    answers = labels, np.where(np.arange(40) < 4, 1 - labels, labels)

    def scores(times, groups=None):
        return [
            Scores(np.tile(labels, times), np.eye(2)[np.tile(a, times)], groups) for a in answers
        ]

    once, grouped = scores(1), scores(3, np.arange(120) % 40)
    assert paired_p_value(*scores(3)) < 0.05 < paired_p_value(*once)
    assert paired_p_value(*grouped) == pytest.approx(paired_p_value(*once))
    assert grouped[1].interval == pytest.approx(once[1].interval)


@pytest.mark.parametrize("copies", [12, 30])
@pytest.mark.slow
def test_any_number_of_patched_copies_stay_together(cli, copies):
    for seed in range(16):
        for n in range(copies):
            x, y = generator(seed, n).integers(0, [205, 153]).tolist()
            ImageDraw.Draw(picture := scene(seed)).rectangle((x, y, x + 50, y + 38), "black")
            save(Path("data", "ab"[seed % 2], f"{seed}-{n}.jpg"), picture)
    result = cli("run", "data", *CHEAP, "--folds", "2", "--json").json
    assert (result["n_test"], result["n_test_groups"]) == (16 * copies, 16)


def test_different_subjects_of_one_class_before_one_backdrop_stay_apart(cli):
    for n, picture in enumerate(products(20)):
        save(Path("data", "things", f"{n}.jpg"), picture)
    fill("data/scenes", range(20))
    assert cli("run", "data", *CHEAP, "--folds", "2", "--json").json["n_test_groups"] == 40


def test_one_product_in_three_colours_is_three_classes(cli):
    for name, colour in {
        "red": (200, 30, 30),
        "green": (30, 130, 50),
        "blue": (40, 70, 200),
    }.items():
        for seed in range(9):
            save(Path("shop", name, f"{seed}.jpg"), garment(seed, colour), quality=92)
    outcome = cli("run", "shop", *CHEAP, "--json")
    assert (outcome.json["n_train"], outcome.json["n_test"]) == (18, 9)
    assert "different labels" not in outcome.err


def split_with_a_copied_class(copied, others):
    """Every test photo of the class `copied` has a copy in training."""
    for number, name in enumerate([copied, *others]):
        seeds = range(20 * number, 20 * number + 12)
        fill(Path("data", "train", name), seeds[:8])
        for seed in seeds[:4] if name == copied else seeds[8:]:
            save(Path("data", "test", name, f"t{seed}.jpg"), photographed(scene(seed), seed))


def test_a_class_that_cannot_be_tested_is_named_whatever_its_name(cli):
    results = []
    for name in ("a", "z"):
        shutil.rmtree("data", ignore_errors=True)
        split_with_a_copied_class(name, ["m", "n"])
        results.append(cli("run", "data", *CHEAP, "--json").json)
        assert results[-1]["untested_classes"] == [name]
        shown = " ".join(cli("run", "data", *CHEAP).out.split())
        assert f"No image of {name} could be tested. The figures cover the other 2" in shown
    assert results[0]["n_test"] == results[1]["n_test"] == 8
    assert results[0]["balanced_accuracy"] == results[1]["balanced_accuracy"]


@pytest.mark.parametrize("name", ["a", "z"])
def test_with_one_class_left_to_test_it_stops(cli, name):
    split_with_a_copied_class(name, ["m"])
    error = cli("run", "data", *CHEAP).error
    assert f"Every test image of '{name}'" in error
    assert "--copies bytes" in error
    assert cli("run", "data", *CHEAP, "--copies", "bytes", "--json").json["n_test"] == 8
