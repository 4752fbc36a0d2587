import os
import pty
import resource
import signal
import subprocess
import time

import numpy as np
import pytest
from PIL import Image

import featfw
from helpers import FEATFW, FIXTURES, drawings, noise, read_csv, save, write_registry


def test_every_input_has_a_row_in_order(cli, own_scenes, tmp_path):
    (own_scenes / "indoor" / "005.jpg").write_bytes(b"damaged")
    last = own_scenes / "outdoor" / "019.jpg"
    inputs = [last, "missing.jpg", own_scenes / "indoor", last]
    text = cli("predict", *inputs).out
    rows = read_csv(text)
    assert list(rows[0]) == ["path", "label", "probability", "error", "familiarity"]
    expected = [last, "missing.jpg", *sorted(own_scenes.glob("indoor/*")), last]
    assert [row["path"] for row in rows] == list(map(str, expected))
    assert [index for index, row in enumerate(rows) if row["error"]] == [1, 7]
    assert all(bool(row["label"]) != bool(row["error"]) for row in rows)
    assert rows[0]["label"] == featfw.load().predict([last])[0]
    assert float(rows[0]["probability"]) == pytest.approx(
        featfw.load().predict_proba([last]).max(), abs=1e-5
    )
    cli("predict", *inputs, "--output", "out.csv")
    assert (tmp_path / "out.csv").read_bytes().decode() == text


def test_rows_stay_with_their_images_across_batches(tmp_path):
    paths = [save(tmp_path / f"{n:03}.png", noise(9, 9, n)) for n in range(300)]
    for path in paths[::7]:
        path.write_bytes(b"")
    model = FIXTURES / "format-1.featfw"
    predictions = featfw.predict(tmp_path, model, all_classes=True, runtime=featfw.Runtime(jobs=3))
    found = [p for p in predictions if not p.error]
    expected = featfw.load(model).predict_proba([p.path for p in found[::-1]])[::-1]
    assert len(found) == 300 - len(paths[::7])
    assert np.allclose([p.probabilities for p in found], expected, atol=1e-4)


def test_a_terminal_gets_a_table_that_marks_what_is_unfamiliar(tmp_path):
    ours, theirs = pty.openpty()
    black = save(tmp_path / "black.png", np.zeros((9, 9), np.uint8))
    subprocess.run([*FEATFW, "predict", black, "--all-classes"], stdout=theirs, check=True)
    heading, row = os.read(ours, 4096).decode().splitlines()
    assert heading.split() == ["Label", "Probability", "Familiarity", "indoor", "outdoor", "Path"]
    label, probability, familiarity, *shares, _, mark = row.split()
    assert (label[-1], familiarity, mark) == ("?", "0.00", "(unfamiliar)")
    assert probability in shares


def test_all_classes_adds_a_column_for_each(cli, scenes):
    photo = scenes / "indoor" / "000.jpg"
    row, unread = read_csv(cli("predict", photo, "missing.jpg", "--all-classes").out)
    assert list(row)[5:] == ["probability[indoor]", "probability[outdoor]"]
    shares = list(map(float, list(row.values())[5:]))
    assert shares == pytest.approx(featfw.load().predict_proba([photo])[0], abs=1e-5)
    assert list(unread.values())[4:] == [""] * 3


def test_names_cannot_become_formulas(cli, own_scenes, tmp_path):
    (own_scenes / "indoor").rename(own_scenes / "=1+1")
    (own_scenes / "outdoor").rename(own_scenes / "@SUM(A1)")
    cli("train", own_scenes, "--descriptors", "cld", "--output", "m")
    names = ["=cmd().png", 'a,"b"\n.png', os.fsdecode(b"\xe9.png")]
    for name in names:
        save(tmp_path / name, noise())
    rows = read_csv(cli("predict", *names, "--model", "m").out)
    assert [row["path"] for row in rows] == ["./=cmd().png", names[1], "\\xe9.png"]
    assert {row["label"] for row in rows} <= {"'=1+1", "'@SUM(A1)"}


def test_nothing_readable_is_a_failure(cli):
    assert "No image could be read" in cli("predict", "missing.jpg").error
    assert "Found no images" in cli("predict", ".").error


def test_a_photo_and_its_small_copy_get_nearly_the_same_features(tmp_path):
    def features(size):
        copies = (Image.fromarray(pixels).resize(size) for pixels in drawings(3))
        paths = [
            save(tmp_path / f"{size[0]}-{n}.jpg", copy, quality=92) for n, copy in enumerate(copies)
        ]
        return featfw.Extractor().transform(paths)

    large, small = features((3000, 2250)), features((640, 480))
    apart = np.linalg.norm(large[:, None] - small, axis=2)
    assert apart.argmin(axis=1).tolist() == list(range(6))
    assert apart.diagonal().mean() < apart[~np.eye(6, dtype=bool)].mean() / 8


def test_an_output_named_like_a_photo_is_never_written(cli, own_scenes):
    first, second = sorted(own_scenes.glob("indoor/*"))[:2]
    before = first.read_bytes()
    assert "named like a photo" in cli("predict", "--output", first, second).error
    assert first.read_bytes() == before


@pytest.mark.parametrize(
    "words",
    [
        ["predict", "--output", "out.csv"],
        ["extract", "--descriptors", "csd", "--output", "out.npz"],
        ["train", "--descriptors", "csd", "--output", "out.featfw"],
    ],
)
@pytest.mark.slow
def test_a_full_disk_leaves_the_previous_file(cli, scenes, tmp_path, words):
    cli(*words, scenes)
    before = (tmp_path / words[-1]).read_bytes()

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    done = subprocess.run(
        [*FEATFW, *words, scenes], preexec_fn=limit_file_size, capture_output=True, text=True
    )
    assert done.stderr.splitlines()[-1].startswith(f"Error: Cannot write {words[-1]}")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_job_leaves_the_previous_file_and_the_next_resumes(cli, scenes, tmp_path, stop):
    body = "open('calls', 'a').write('x'); time.sleep(float(os.getenv('NAP', 0))); return [1]"
    options = (
        "--descriptors",
        "mine",
        "--registry",
        write_registry(tmp_path, body),
        "--output",
        "out.csv",
    )
    (tmp_path / "out.csv").write_text("previous")
    calls = tmp_path / "calls"
    calls.touch()
    job = subprocess.Popen(
        [*FEATFW, "extract", scenes, *options, "--jobs", "2"],
        env=os.environ | {"NAP": "0.2"},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while calls.stat().st_size < 14 and job.poll() is None:
        time.sleep(0.02)
    job.send_signal(stop)
    assert job.communicate()[1] == ("" if stop == signal.SIGKILL else "Stopped.\n")
    assert (tmp_path / "out.csv").read_text() == "previous"
    assert stop == signal.SIGKILL or not list(tmp_path.glob(".*"))
    calls.write_text("")
    assert "40 images" in cli("extract", scenes, *options).out
    assert 0 < calls.stat().st_size <= 34
