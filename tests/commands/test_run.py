import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

import featfw
from featfw.samples.demo import draw_demo
from helpers import FEATFW, ROOT, noise, save, untimed, write_registry

QUICK = ("--descriptors", "cld,ehd")


def test_the_demo_says_that_it_is_synthetic_and_is_neither_trivial_nor_hopeless(cli):
    outcome = cli("run", "--descriptors", "csd,cld,htd,ehd", "--json")
    assert 0.7 < outcome.json["accuracy"] < 1
    assert outcome.json["synthetic"]
    assert "synthetic" in outcome.err
    assert "featfw run YOUR_FOLDER --descriptors csd,cld,htd,ehd" in outcome.err


@pytest.mark.slow
def test_the_demo_says_which_copies_it_looked_for_and_refuses_a_wrong_kind(cli, tmp_path):
    assert cli("run", *QUICK, "--json", "--report", "a.html").json["copies"] == "bytes"
    assert "Only identical files were kept apart" in (tmp_path / "a.html").read_text()
    assert "Did you mean near" in cli("run", *QUICK, "--copies", "nearly").error


def test_the_json_adds_up_and_the_table_shows_the_same(cli, scenes):
    result = cli("run", scenes, *QUICK, "--json").json
    assert result["classes"] == ["indoor", "outdoor"]
    assert (result["n_train"], result["n_test"], result["dimensions"]) == (28, 12, 102)
    assert result["accuracy"] == np.trace(result["confusion"]) / 12
    text = cli("run", scenes, *QUICK).out
    for expected in (
        f"{result['accuracy']:.1%}",
        f"C = {result['chosen'][0]['c']:g}, γ = ",
        "95% interval",
        "Balanced",
        "ROC AUC",
    ):
        assert expected in text


@pytest.mark.parametrize(
    "pipeline", [QUICK, ("--descriptors", "color-fisher,bof:words=20", "--fusion", "late")]
)
@pytest.mark.slow
def test_the_result_depends_on_the_seed_but_not_on_jobs_or_cache(cli, scenes, pipeline):
    def run(*options):
        return untimed(cli("run", scenes, *pipeline, "--noise", 0.1, "--json", *options).json)

    expected = run("--jobs", 1, "--no-cache")
    assert run("--jobs", 3) == run() == expected != run("--seed", 1) | {"seed": 0}


def test_nothing_is_learned_from_the_test_images(scenes, tmp_path):
    draw_demo(tmp_path, seed=7, images_per_class=3)
    pipeline = featfw.Pipeline.choose(descriptors="bof:words=10,cld", fusion="balanced")
    before = featfw.run(scenes, pipeline, test=tmp_path)
    for number in range(9):
        save(tmp_path / "outdoor" / f"z{number}.png", noise(seed=number))
    after = featfw.run(scenes, pipeline, test=tmp_path)
    assert (after.chosen, after.cv_accuracy) == (before.chosen, before.cv_accuracy)
    assert np.allclose(after.test.probabilities[:6], before.test.probabilities, atol=1e-5)


def test_unreadable_files_are_named_and_skipped_unless_strict(cli, own_scenes):
    (own_scenes / "indoor" / "empty.jpg").touch()
    (own_scenes / "outdoor" / "gone.jpg").symlink_to("nowhere")
    outcome = cli("run", own_scenes, *QUICK, "--json")
    skipped = {
        entry["path"].rpartition("/")[2]: entry["reason"] for entry in outcome.json["skipped"]
    }
    assert skipped == {"empty.jpg": "the file is empty", "gone.jpg": "No such file or directory"}
    assert outcome.json["n_train"] + outcome.json["n_test"] == 20
    assert all(name in outcome.err for name in skipped)
    assert "Cannot read" in cli("run", own_scenes, *QUICK, "--strict").error


def test_a_class_that_is_all_unreadable_is_named(cli, own_scenes):
    for number in range(4):
        (own_scenes / "raw").mkdir(exist_ok=True)
        (own_scenes / "raw" / f"{number}.nef").write_text(str(number))
    assert "class 'raw' has 0" in cli("run", own_scenes, *QUICK).error


def test_copies_of_training_images_are_left_out_of_the_test(cli, scenes, tmp_path):
    draw_demo(tmp_path / "test", seed=7, images_per_class=2)
    shutil.copy(scenes / "indoor" / "003.jpg", tmp_path / "test" / "indoor" / "copy.jpg")
    result = cli("run", scenes, *QUICK, "--test", "test", "--json").json
    assert (result["n_train"], result["n_test"]) == (40, 4)
    assert [entry["path"] for entry in result["duplicates"]] == ["test/indoor/copy.jpg"]
    assert "a copy of a training image" in cli("run", scenes, *QUICK, "--test", scenes).error


def test_degradation_leaves_the_clean_result_alone_and_shows_beside_it(cli, scenes):
    clean = cli("run", scenes, *QUICK, "--json").json
    both = cli("run", scenes, *QUICK, "--noise", 0.9, "--blur", 1, "--json").json
    assert untimed(both) | {"degraded": None, "degradations": []} == untimed(clean)
    assert both["degraded"]["auc"] != both["auc"]
    assert "Clean  noise 0.9, blur 1" in cli("run", scenes, *QUICK, "--noise", 0.9, "--blur", 1).out


def test_the_fallback_to_the_whole_image_is_counted_also_from_the_cache(cli, own_scenes):
    save(own_scenes / "indoor" / "flat.png", np.zeros((9, 9, 3), np.uint8))
    first, second = (
        cli("run", own_scenes, "--preset", "paper-sigma", "--json").json for _ in range(2)
    )
    assert first["remarks"] == second["remarks"]
    assert "used the whole image" in next(iter(first["remarks"]))


def test_odd_class_names_stay_plain_text(cli, own_scenes):
    (own_scenes / "indoor").rename(own_scenes / "[red]<b>室内\x1b[2J")
    (own_scenes / "outdoor").rename(own_scenes / os.fsdecode(b"caf\xe9"))
    text = cli("run", own_scenes, *QUICK).out
    assert "[red]<b>室内\\x1b[2J" in text
    assert "caf\\xe9" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["missing"], "Cannot open missing"),
        (["--descriptors", "cds"], "Did you mean"),
        (["--noise", "5"], "such as 0.05"),
        (["--jobs", "0"], "jobs cannot be 0"),
        (["--seed", "-1"], "seed must be"),
        (["--test", "x"], "--test needs"),
        (["--report", "no/such/report.html"], "Cannot write"),
        (["--registry", "none.toml"], "Cannot read the registry"),
    ],
)
def test_a_mistake_is_one_line(cli, options, message):
    outcome = cli("run", *options)
    assert message in outcome.error
    assert (outcome.out, outcome.err.count("\n")) == ("", 1)


def test_version(cli):
    assert cli("--version").out == f"featfw {featfw.__version__}\n"


def imports_of(*words):
    report = subprocess.run(
        [sys.executable, "-X", "importtime", *FEATFW[1:], *words],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.rpartition("|")[2].strip() for line in report.stderr.splitlines()}


@pytest.mark.parametrize("words", [["--help"], ["plugins", "list"], ["cache", "info"]])
def test_light_commands_import_nothing_heavy(words):
    assert {"typer", "numpy", "featfw_plugins"} & imports_of(*words) == {"typer"}


def test_predict_imports_only_what_the_model_uses(scenes):
    loaded = imports_of("predict", scenes / "indoor" / "000.jpg")
    assert {"numba", "sklearn", "cv2", "matplotlib", "onnxruntime", "hypothesis"} & loaded == {
        "numba"
    }


@pytest.mark.slow
def test_it_runs_with_nowhere_to_write_a_cache(scenes, tmp_path):
    """Files stand where the folders would go, which stops even root."""
    for package in ("core/featfw", "plugins/featfw_plugins"):
        shutil.copytree(
            ROOT / package,
            tmp_path / package.split("/")[1],
            ignore=shutil.ignore_patterns("__pycache__"),
        )
    shutil.copy(ROOT / "registry.toml", tmp_path / "featfw")
    for folder in [path for path in tmp_path.rglob("*") if path.is_dir()]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [*FEATFW, "run", scenes, "--descriptors", "cld"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert "Accuracy" in done.stdout, done.stderr
    assert "Compiling kernels" in done.stderr
    assert "without the feature cache" in done.stderr


def test_the_time_per_image_leaves_out_time_without_the_core(cli, own_scenes, tmp_path):
    registry = write_registry(tmp_path, "time.sleep(0.05); return [image.pixels.mean()]")
    result = cli("run", own_scenes, "--descriptors", "mine", "--registry", registry, "--json").json
    assert 0 < result["ms_per_image"] < 50
