"""A real Dask scheduler and worker processes, on loopback."""

import json
import logging
import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest

import featfw
from featfw.features.describer import Describer
from featfw.features.extraction import extract_batches
from helpers import untimed, write_registry

pytestmark = pytest.mark.slow

distributed = pytest.importorskip("distributed", reason="the dask extra is not installed")

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def start_dask(folder, *words):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([*DASK, *words, *LOOPBACK], cwd=folder, **quiet)


def start_worker(folder, address):
    return start_dask(folder, "worker", address, "--nthreads", "1", "--no-nanny")


@contextmanager
def cluster(folder, workers):
    """Yield the scheduler's address and a list of its workers, which are all killed at the end."""
    file = folder / "scheduler.json"
    scheduler = start_dask(folder, "scheduler", "--port", "0", "--scheduler-file", file)
    processes = []
    try:
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        for _ in range(workers):
            processes.append(start_worker(folder, address))
        if workers:
            with distributed.Client(address) as client:
                client.wait_for_workers(workers, timeout=120)
        yield address, processes
    finally:
        for process in [scheduler, *processes]:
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


def test_the_programs_dask_logger_keeps_its_level(scenes, address, caplog):
    caplog.set_level(logging.WARNING, "distributed")
    assert list(featfw.predict(scenes / "indoor", runtime=featfw.Runtime(scheduler=address)))
    assert logging.getLogger("distributed").level == logging.WARNING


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


@pytest.mark.parametrize(
    ("flaw", "message"), [("other-code", "runs other code"), ("featfw.py", "cannot load featfw")]
)
def test_a_worker_that_joins_late_is_checked(scenes, tmp_path, monkeypatch, flaw, message):
    """The first worker is killed in its first image, so all the work goes to the second."""
    registry = write_registry(
        tmp_path, "open('begun', 'w'); time.sleep(300 * os.path.exists('mine.py'))"
    )
    with (tmp_path / "mine.py").open("a") as file:
        file.write("        return [1]\n    version = 1 + os.path.exists('other-code')\n")
    late = tmp_path / "late"
    late.mkdir()
    # A worker imports from its own folder first, so a featfw.py there hides the real one.
    (late / flaw).write_text("raise ModuleNotFoundError('No module named featfw')")
    monkeypatch.setenv("FEATFW_SCHEDULER_WAIT", "120")
    with ThreadPoolExecutor() as pool, cluster(tmp_path, 1) as (address, workers):
        options = {"registry": registry, "runtime": featfw.Runtime(scheduler=address)}
        job = pool.submit(featfw.extract, scenes, "mine", output=tmp_path / "a.npz", **options)
        while not ((tmp_path / "begun").exists() or job.done()):
            time.sleep(0.05)
        workers[0].kill()
        workers.append(start_worker(late, address))
        with pytest.raises(featfw.UsageError, match=f"The worker tcp://127.0.0.1:.* {message}"):
            job.result(timeout=120)


def test_an_adaptive_cluster_grows_from_no_workers(cli, scenes, monkeypatch):
    monkeypatch.setenv("FEATFW_SCHEDULER_WAIT", "60")
    with distributed.LocalCluster(
        n_workers=0, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ) as adaptive:
        adaptive.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        words = "--descriptors", "cld", "--scheduler", adaptive.scheduler_address
        assert "40 images" in cli("extract", scenes, *words, "--output", "a.npz").out


def test_a_secure_address_without_settings_is_one_line(cli, scenes, address):
    outcome = cli("predict", scenes, "--scheduler", address.replace("tcp://", "tls://"))
    assert "distributed.comm.tls" in outcome.error
    assert outcome.err.count("\n") == 1


def test_no_scheduler_or_no_workers_is_a_clear_error(cli, scenes, tmp_path, monkeypatch):
    monkeypatch.setenv("FEATFW_SCHEDULER_WAIT", "2")
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        silent = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        assert "No Dask scheduler answers" in cli("predict", scenes, "--scheduler", silent).error
    with cluster(tmp_path, 0) as (address, _):
        assert "has no workers" in cli("predict", scenes, "--scheduler", address).error


def test_bytes_travel_to_the_workers(address, scenes):
    contents = [path.read_bytes() for path in sorted(scenes.glob("*/*"))[:3]]
    describer = Describer(featfw.Pipeline.choose(descriptors="cld").descriptors, 256)
    batches = extract_batches(describer, contents, featfw.Runtime(scheduler=address))
    values = np.vstack([batch.values[0] for batch in batches])
    assert np.array_equal(values, featfw.Extractor("cld").transform(contents))
