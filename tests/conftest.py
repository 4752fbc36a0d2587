import json
import logging
import os
import sys
from typing import NamedTuple

import hypothesis
import pytest

from featfw.cli import main
from featfw.samples.demo import draw_demo
from helpers import SHARED

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_itemcollected(item):
    """The laws of bounds compile every kernel a second time. The others here take long too."""
    is_slow = any(
        mark in item.name
        for mark in (
            "in bounds",
            "=",
            "[svm-",
            "[random-",
            "[grabcut",
            "region",
            "mask",
            "[logistic",
            "[hmax:",
        )
    )
    if item.path.name == "test_built_ins.py" and is_slow:
        item.add_marker(pytest.mark.slow)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        """The one line that a user's mistake ends with."""
        assert self.code != 0, self.out
        (line,) = (line for line in self.err.splitlines() if line.startswith("Error: "))
        assert self.err.endswith(line + "\n")
        return line


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FEATFW_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", os.environ.get("OPENBLAS_NUM_THREADS", "1"))


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Run `featfw ...` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    log = logging.getLogger("featfw")
    for name in ("handlers", "propagate"):
        monkeypatch.setattr(log, name, getattr(log, name))
    # Ctrl-C stays pytest's. Tests of stopping start a process of their own.
    monkeypatch.setattr("featfw.cli.stopping.stop_on_signals", lambda: None)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["featfw", *map(str, words)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """A folder of 20 drawn rooms and 20 landscapes. Tests that change it use `own_scenes`."""
    folder = tmp_path_factory.mktemp("scenes")
    draw_demo(folder, seed=1, images_per_class=20)
    return folder


@pytest.fixture
def own_scenes(tmp_path):
    draw_demo(tmp_path / "scenes", seed=1, images_per_class=10)
    return tmp_path / "scenes"


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the reference photos are not beside this checkout, in ../shared")
    return SHARED
