"""Ctrl-C and SIGTERM, at moments when a `KeyboardInterrupt` would not get through."""

import os
import pty
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from helpers import FEATFW, write_registry

# As in Numba's compiler, the signal arrives in a callback from C, where an exception is dropped.
IN_A_CALLBACK = "import ctypes, signal; ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal({}))()"
PLUGIN = "--descriptors", "mine", "--registry", "mine.toml", "--jobs", "1"


@pytest.fixture(autouse=True)
def _ctrl_c_is_not_ignored():
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.fixture
def start(tmp_path):
    """Start a command in `tmp_path`, with `tmp_path/scratch` for its temporary files."""
    (tmp_path / "scratch").mkdir()
    variables = {"TMPDIR": str(tmp_path / "scratch"), "TERM": "xterm"}
    processes = []

    def start(*words, stderr=subprocess.PIPE, **options):
        options |= {"cwd": tmp_path, "env": os.environ | variables, "stderr": stderr}
        processes.append(subprocess.Popen([*FEATFW, *words], **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def assert_stopped_cleanly(process, folder):
    assert (process.communicate(timeout=60)[1], process.returncode) == (b"Stopped.\n", 130)
    assert [*folder.glob("*out*"), *folder.glob("scratch/*")] == []


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_a_callback_stops_the_command(start, scenes, tmp_path, stop):
    write_registry(tmp_path, IN_A_CALLBACK.format(int(stop)))
    assert_stopped_cleanly(start("extract", scenes, *PLUGIN, "--output", "out.npz"), tmp_path)


def test_the_demo_is_removed(start, tmp_path):
    write_registry(tmp_path, IN_A_CALLBACK.format("signal.SIGINT"))
    assert_stopped_cleanly(start("run", *PLUGIN), tmp_path)


def test_a_signal_during_the_first_imports_stops_the_command(start, tmp_path):
    # `python -m` imports from the current folder first.
    (tmp_path / "typer.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    assert_stopped_cleanly(start("--help"), tmp_path)


def test_compiled_code_is_not_waited_for(start, scenes, tmp_path):
    minutes_in_c = "hashlib.pbkdf2_hmac('sha512', b'', b'', 2**31 - 1)"
    announce = "threading.Timer(0.1, open, ['begun', 'w']).start()"
    write_registry(tmp_path, f"import hashlib, threading; {announce}; {minutes_in_c}")
    process = start("extract", scenes, *PLUGIN, "--output", "out.csv")
    while not (tmp_path / "begun").exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert_stopped_cleanly(process, tmp_path)


def test_the_cursor_comes_back(start, scenes, tmp_path):
    write_registry(tmp_path, IN_A_CALLBACK.format("signal.SIGINT"))
    ours, theirs = pty.openpty()
    process = start("extract", scenes, *PLUGIN, "--output", "out.csv", stderr=theirs)
    os.close(theirs)
    screen = b""
    with suppress(OSError):  # This is how Linux says that the other side has closed.
        while chunk := os.read(ours, 4096):
            screen += chunk
    os.close(ours)
    assert process.wait() == 130
    assert 0 <= screen.rfind(b"\x1b[?25l") < screen.rfind(b"\x1b[?25h")


def test_a_background_job_still_ignores_ctrl_c(start, scenes, tmp_path):
    write_registry(tmp_path, IN_A_CALLBACK.format("signal.SIGINT") + "; return [1]")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    assert start("extract", scenes, *PLUGIN, "--output", "out.csv").wait() == 0
