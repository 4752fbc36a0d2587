"""Standard output and error that cannot encode everything, are closed, or lose their reader."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

import featfw
from helpers import FEATFW


@pytest.fixture(params=["ascii", "latin-1", "cp1252"])
def shown(request, cli, monkeypatch):
    """Return the lines that a command writes to either stream, when both have a small encoding."""

    def run(*words):
        stream = io.TextIOWrapper(io.BytesIO(), request.param)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdout", stream)
            patch.setattr(sys, "stderr", stream)
            cli(*words)
        stream.flush()
        return stream.buffer.getvalue().decode(request.param).splitlines()

    return run


def test_symbols_are_escaped_and_columns_stay_aligned(shown, own_scenes):
    (own_scenes / "indoor").rename(own_scenes / "室内")
    lines = shown("run", own_scenes, "--descriptors", "cld")
    heading, rule, *rows = lines[-4:]
    assert heading.endswith(r"\u2192 \u5ba4\u5185")
    assert set(rule) == {"-", " "}
    assert {len(line) for line in (rule, *rows)} == {len(heading)}


@pytest.mark.slow
def test_a_locale_that_is_not_utf_8_can_print_a_result(scenes):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = [*FEATFW, "run", scenes, "--descriptors", "cld"]
    done = subprocess.run(words, env=os.environ | locale, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert "Accuracy" in done.stdout.decode()


@pytest.mark.parametrize("closed", [[1], [2], [0, 1, 2]])
@pytest.mark.slow
def test_closed_streams_do_not_stop_the_work(own_scenes, tmp_path, closed):
    (own_scenes / "indoor" / "empty.jpg").touch()  # It gets a warning.
    done = subprocess.run(
        [*FEATFW, "train", own_scenes, "--descriptors", "cld", "--output", tmp_path / "m"],
        preexec_fn=lambda: [os.close(number) for number in closed],
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert b"Skipping" not in done.stdout
    assert featfw.load(tmp_path / "m").classes_.tolist() == ["indoor", "outdoor"]


def complaints(words, stdout):
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run([*FEATFW, *words], stdout=stdout, stderr=subprocess.PIPE, env=buffered)
    return done.returncode, done.stderr.decode().splitlines()


@pytest.mark.parametrize("words", [["--version"], ["--help"], ["plugins", "list", "--json"]])
def test_a_reader_that_has_left_ends_the_command_quietly(words):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        assert complaints(words, pipe) == (1, [])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_results_that_cannot_be_written_are_one_line():
    with Path("/dev/full").open("wb") as full:
        code, (line,) = complaints(["--version"], full)
    assert (code, line[:7]) == (1, "Error: ")


@pytest.mark.parametrize("command", ["", "run", "compare", "predict", "extract", "plugins check"])
def test_the_help_shows_no_value_after_a_flag(cli, command):
    shown = cli(*command.split(), "--help").out
    assert "--help" in shown
    assert "bool" not in shown
