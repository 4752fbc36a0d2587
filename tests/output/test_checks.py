"""No output destroys an input, earlier contents or finished work."""

import errno
import os
import shutil
import subprocess
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import featfw
from featfw.learning import model_file
from helpers import FEATFW, FIXTURES, read_csv, write_registry

PLUGIN = "--descriptors", "mine", "--registry", "mine.toml"
COMMANDS = [
    (["train", *PLUGIN, "--output"], "out.featfw"),
    (["run", *PLUGIN, "--report"], "out.html"),
    (["compare", *PLUGIN, "--report"], "out.html"),
    (["compare", *PLUGIN, "--output"], "out.csv"),
    (["extract", *PLUGIN, "--model", "model", "--output"], "out.npz"),
    (["predict", "--registry", "mine.toml", "--model", "model", "--output"], "out.csv"),
]


@pytest.fixture
def inputs(own_scenes, tmp_path):
    """Write one input of each kind, and return their paths."""
    shutil.copy(FIXTURES / "format-1.featfw", tmp_path / "model")
    with write_registry(tmp_path, "return [image.pixels.mean()]").open("a") as registry:
        registry.write('unused = "unused.py:Unused"\n')
    (tmp_path / "unused.py").write_text("# Not chosen, so never imported.")
    (own_scenes / "indoor" / "000.jpg").rename(own_scenes / "indoor" / "download")
    (own_scenes / "indoor" / "001.jpg").write_text("A damaged photo is an input too.")
    names = "mine.toml", "mine.py", "unused.py", "scenes/indoor/download", "scenes/indoor/001.jpg"
    return [tmp_path / name for name in names]


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize(("words", "output"), COMMANDS)
@pytest.mark.slow
def test_no_input_is_changed_through_an_output_that_links_to_it(cli, inputs, words, output, link):
    for file in inputs + [Path("model")] * ("--model" in words):
        before = file.read_bytes()
        link(file, output)
        outcome = cli(*words, output, "scenes")
        assert file.read_bytes() == before
        # A hard link may be replaced, since that leaves the file's other name as it is.
        assert outcome.code or link is os.link, file
        Path(output).unlink()


@pytest.mark.usefixtures("inputs")
@pytest.mark.parametrize(("words", "output"), COMMANDS)
def test_an_earlier_output_is_replaced(cli, words, output):
    Path(output).write_text("earlier")
    assert cli(*words, output, "scenes").code == 0
    assert Path(output).read_bytes() != b"earlier"


def test_the_ready_model_is_an_input(cli, scenes, monkeypatch):
    ready = shutil.copy(FIXTURES / "format-1.featfw", "ready")
    for module in (model_file, import_module("featfw.commands.predict")):
        monkeypatch.setattr(module, "READY_MODEL", Path(ready))
    assert "is the input ready" in cli("predict", scenes, "--output", ready).error


def test_two_outputs_cannot_be_one_file(cli, scenes):
    words = "--descriptors", "cld", "--report", "out", "--output", "./out"
    assert "are one file" in cli("compare", scenes, *words).error


@pytest.mark.parametrize(
    ("words", "ending"),
    [
        ("compare --output t.xlsx", ".csv"),
        ("compare --report r.csv", ".html"),
        ("run --report r.pdf", ".html"),
        ("predict --output x.xlsx", ".csv"),
        ("predict --output x.JSON", ".csv"),
        ("train --output m.onnx", ".featfw"),
    ],
)
def test_an_ending_that_promises_another_format_is_refused(cli, words, ending):
    assert cli(*words.split(), "missing").error.endswith(f"End the name in {ending}.")


@pytest.mark.parametrize("name", ["labels", "labels.CSV", "noise-0.05", "~labels.csv", os.devnull])
def test_a_name_that_promises_no_other_format_is_taken(cli, scenes, name):
    assert (
        f"Wrote 1 row to {name}" in cli("predict", scenes / "indoor/000.jpg", "--output", name).err
    )


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/{}", "/proc/self/fd/{}", "link.csv"])
@pytest.mark.slow
def test_a_descriptor_is_appended_to(scenes, tmp_path, name):
    if name.startswith("/proc") and not Path("/proc/self").exists():
        pytest.skip("there is no /proc")
    (tmp_path / "link.csv").symlink_to("/dev/stdout")
    (tmp_path / "all.csv").write_text("earlier\n")
    with (tmp_path / "all.csv").open("ab") as file:
        words = "predict", scenes / "indoor/000.jpg", "--output", name.format(file.fileno())
        subprocess.run(
            [*FEATFW, *words], stdout=file, pass_fds=[file.fileno()], cwd=tmp_path, check=True
        )
    earlier, added = (tmp_path / "all.csv").read_text().split("\n", 1)
    assert (earlier, len(read_csv(added))) == ("earlier", 1)


def test_a_descriptor_that_is_not_open_for_writing_is_refused(cli, tmp_path):
    (tmp_path / "notes").write_text("earlier")
    with (tmp_path / "notes").open() as file:
        error = cli("predict", "missing", "--output", f"/dev/fd/{file.fileno()}").error
    assert "not open for writing" in error


@pytest.mark.parametrize(
    ("words", "is_whole"),
    [
        ("train --output /dev/stdout", lambda out: len(featfw.load(out).classes_) == 2),
        ("extract --output link.npz", lambda out: np.load(out)["features"].shape == (40, 22)),
        ("compare --output /dev/stdout", lambda out: len(read_csv(out.read_text())) == 1),
        ("run --report /dev/stdout", lambda out: out.read_text().strip().endswith("</html>")),
    ],
)
@pytest.mark.slow
def test_a_file_on_standard_output_has_it_to_itself(scenes, tmp_path, words, is_whole):
    (tmp_path / "link.npz").symlink_to("/dev/stdout")
    command = [*FEATFW, *words.split(), scenes, "--descriptors", "cld"]
    with (tmp_path / "out").open("ab") as file:
        done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, cwd=tmp_path)
    assert b"Wrote " in done.stderr
    assert b"Wrote " not in (tmp_path / "out").read_bytes()
    assert is_whole(tmp_path / "out")


@pytest.mark.parametrize("names", [["a.csv"], ["a.libsvm", "a.libsvm.json"]])
def test_finished_work_is_kept_if_it_cannot_take_its_name(
    cli, scenes, tmp_path, monkeypatch, names
):
    words = "extract", scenes, "--descriptors", "cld", "--output", names[0]
    cli(*words)

    def refuse(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    monkeypatch.setattr(Path, "replace", refuse)
    error = cli(*words).error
    kept = {draft.name[1:].rsplit(".", 2)[0]: draft for draft in tmp_path.glob(".*.partial")}
    assert sorted(kept) == names
    for name, draft in kept.items():
        assert f"{draft} to {name}" in error
        assert draft.read_bytes() == (tmp_path / name).read_bytes()


@pytest.mark.parametrize("words", ["extract a.npz", "extract a.libsvm", "train m", "compare t.csv"])
def test_a_folder_that_is_deleted_during_the_run_is_one_line(cli, scenes, tmp_path, words):
    command, name = words.split()
    write_registry(tmp_path, "import shutil; shutil.rmtree('out', True); return [1]")
    (tmp_path / "out").mkdir()
    error = cli(command, scenes, *PLUGIN, "--output", f"out/{name}").error
    assert error.startswith("Error: Cannot write ")
    assert f"out/{name}: " in error
