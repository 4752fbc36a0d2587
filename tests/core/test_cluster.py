"""A real Dask scheduler and worker processes, on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest

from helpers import untimed, write_registry

distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def cluster(folder, workers):
    processes = []

    def start(*words):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen([*DASK, *words, *LOOPBACK], cwd=folder, **quiet))

    try:
        file = folder / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            assert processes[0].poll() is None
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        for _ in range(workers):
            start("worker", address, "--nthreads", "1", "--no-nanny")
        if workers:
            with distributed.Client(address) as client:
                client.wait_for_workers(workers, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("dask"), 2) as (address, _):
        yield address


def test_results_equal_the_local_ones(cli, own_scenes, address):
    (own_scenes / "indoor" / "bad.jpg").write_text("damaged")
    words = "run", "scenes", "--descriptors", "csd,bof:words=9", "--noise", 0.1, "--json"
    local = untimed(cli(*words, "--no-cache").json)
    for _cache in ("empty", "full"):
        assert untimed(cli(*words, "--scheduler", address).json) == local


def test_a_worker_that_is_killed_midway_loses_nothing(cli, scenes, tmp_path):
    fuse = tmp_path / "fuse"
    blow = f"os.system('rm {fuse} 2>/dev/null') or os.kill(os.getpid(), 9)"
    body = f"{blow}; return [image.pixels.mean()]"
    words = (
        "extract",
        scenes,
        "--descriptors",
        "cld,mine",
        "--registry",
        write_registry(tmp_path, body),
        "--no-cache",
    )
    cli(*words, "--output", "local.npz")
    with cluster(tmp_path, 2) as (address, workers):
        fuse.touch()
        assert not cli(*words, "--output", "remote.npz", "--scheduler", address).code
        assert {worker.poll() for worker in workers} == {None, -9}
    local, remote = (np.load(tmp_path / f"{name}.npz") for name in ("local", "remote"))
    assert all(np.array_equal(local[key], remote[key]) for key in local)


def test_a_worker_without_the_plugin_is_named(cli, scenes, tmp_path, address):
    registry = write_registry(tmp_path, "return [1]")
    with (tmp_path / "mine.py").open("a") as file:
        file.write(f"\nif os.getpid() != {os.getpid()}:\n    import only_on_the_client\n")
    words = "--descriptors", "mine", "--registry", registry, "--scheduler", address
    error = cli("extract", scenes, *words, "--output", "a.npz").error
    assert "On the worker tcp://127.0.0.1" in error
    assert "'mine'" in error


@pytest.mark.skipif(
    sys.platform != "linux", reason="needs /proc for a path that differs by process"
)
def test_a_worker_without_the_files_is_named(cli, scenes, tmp_path, address):
    shutil.copy(scenes / "indoor" / "000.jpg", tmp_path)
    error = cli("predict", "/proc/self/cwd/000.jpg", "--scheduler", address).error
    assert "cannot read /proc/self/cwd/000.jpg" in error
    assert "same absolute paths" in error


def test_no_scheduler_or_no_workers_is_a_clear_error(cli, scenes, tmp_path, monkeypatch):
    monkeypatch.setenv("FEATFW_SCHEDULER_WAIT", "2")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        silent = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        assert "No Dask scheduler answers" in cli("predict", scenes, "--scheduler", silent).error
    with cluster(tmp_path, 0) as (address, _):
        assert "has no workers" in cli("predict", scenes, "--scheduler", address).error
