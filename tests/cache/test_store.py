import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import ModuleType

import numpy as np
import pytest

import featfw
from featfw.cache.store import Store, cache_path
from featfw.features.describer import Describer
from featfw.images.rendering import Rendering
from helpers import FEATFW, create, learned, noise, save, write_registry


class Counting(featfw.Descriptor):
    calls = 0

    def names(self):
        return ["mean"]

    def describe(self, image):
        Counting.calls += 1
        return [image.pixels.mean()]


def cached(paths, descriptors="cld,ehd"):
    return featfw.Extractor(descriptors, cache=True, n_jobs=1).transform(paths)


def entries():
    with Store() as store:
        return store.count("features")


@pytest.fixture
def paths(scenes):
    return sorted(scenes.glob("*/*"))


def test_features_are_kept_per_image_and_descriptor(paths):
    Counting.calls = 0
    first = cached(paths[:30], [Counting()])
    assert np.array_equal(cached(paths, ["cld", Counting()])[:30, -1:], first)
    assert Counting.calls == 40


def test_editing_a_photo_is_noticed_even_with_its_size_and_time_kept(tmp_path):
    path = save(tmp_path / "a.bmp", noise(seed=1))
    cached([path])
    stamp = path.stat().st_mtime_ns
    os.utime(save(path, noise(seed=2) // 2), ns=(stamp, stamp))
    assert np.array_equal(cached([path])[0], featfw.describe(path, "cld,ehd"))


def test_editing_a_plugin_is_noticed_without_a_new_version(scenes, tmp_path):
    for value in (1, 2):
        options = (
            "--registry",
            write_registry(tmp_path, f"return [{value}]"),
            "--output",
            tmp_path / "a.npz",
        )
        subprocess.run([*FEATFW, "extract", scenes, "--descriptors", "mine", *options], check=True)
        assert (np.load(tmp_path / "a.npz")["features"] == value).all()


def test_a_class_that_is_typed_again_in_a_notebook_is_noticed(paths, monkeypatch):
    monkeypatch.setitem(sys.modules, "notebook", ModuleType("notebook"))
    for value in (1, 2):
        members = {"__module__": "notebook", "describe": lambda *_, value=value: [value]}
        assert cached(paths[:1], [type("Cell", (Counting,), members)()]) == value


def test_the_key_covers_parameters_state_size_and_degradation():
    csd = (create(featfw.Descriptor, "csd"),)
    jobs = [
        Describer(csd, 256),
        Describer(csd, 128),
        Describer(csd, 256, Rendering.of(bands=1)),
        Describer(csd, 256, Rendering.of(range="0/99")),
        Describer((create(featfw.Descriptor, "csd:bins=32"),), 256),
        Describer(csd, 256, damages=(featfw.Degradation(0.1).damage,)),
        Describer(csd, 256, damages=(featfw.Degradation(0.1).damage,), seed=1),
        Describer(csd, 256, damages=(featfw.Degradation(0.1, 1).damage,)),
        Describer((learned("bof:words=5", seed=1),), 256),
        Describer((learned("bof:words=5", seed=2),), 256),
    ]
    assert len({job.keys[0] for job in jobs}) == len(jobs)
    assert Describer(csd, 256, seed=5).keys == jobs[0].keys


def replace_in_schema(old, new):
    cache_path().write_bytes(cache_path().read_bytes().replace(old, new))


def overwrite_values():
    with closing(sqlite3.connect(cache_path())) as database, database:
        database.execute("UPDATE features SET value = (SELECT value FROM features WHERE rowid = 1)")


@pytest.mark.parametrize(
    "damage",
    [
        overwrite_values,
        lambda: cache_path().write_bytes(b"not a database" * 999),
        lambda: os.truncate(cache_path(), 20000),
        lambda: replace_in_schema(b"NOT NULL", b"NOT N\xd5LL"),
        lambda: replace_in_schema(b"value BLOB", b"walue BLOB"),
    ],
)
def test_a_damaged_cache_changes_nothing_and_heals(paths, damage):
    expected = cached(paths)
    damage()
    assert np.array_equal(cached(paths), expected)
    assert np.array_equal(cached(paths), expected)
    assert entries() == 80


def test_an_unwritable_cache_changes_nothing(paths, monkeypatch, caplog):
    monkeypatch.setenv("FEATFW_CACHE_DIR", str(paths[0] / "under-a-file"))
    assert np.array_equal(cached(paths), featfw.Extractor("cld,ehd").transform(paths))
    assert caplog.text.count("without the feature cache") == 1


def test_two_runs_share_it(scenes, tmp_path):
    words = [*FEATFW, "extract", scenes, "--descriptors", "cld,ehd", "--output"]
    runs = [subprocess.Popen([*words, tmp_path / f"{n}.csv"]) for n in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert (tmp_path / "0.csv").read_text() == (tmp_path / "1.csv").read_text()
    assert entries() == 80


def test_its_size_is_bounded(monkeypatch):
    monkeypatch.setenv("FEATFW_CACHE_MB", "2")
    cached([noise(9, 9, seed) for seed in range(1200)], "lbp:grid=2")
    assert 100 < entries() < 500
    assert cache_path().stat().st_size < 2_400_000


def test_info_clear_and_no_cache(cli, scenes, monkeypatch):
    words = "extract", scenes, "--descriptors", "cld", "--output", "a.npz"
    cli(*words, "--no-cache")
    assert not cache_path().exists()
    cli(*words)
    assert "Entries  40\n" in cli("cache", "info").out
    monkeypatch.setenv("NUMBA_CACHE_DIR", "elsewhere")  # Spares the other tests' kernels.
    assert "Freed" in cli("cache", "clear").out
    assert "Entries  0\n" in cli("cache", "info").out


def test_it_has_no_write_ahead_log_which_network_folders_cannot_share(paths):
    cached(paths[:1])
    with closing(sqlite3.connect(cache_path())) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("delete",)


@pytest.mark.parametrize("used_before", [False, True])
def test_a_run_keeps_the_cache_after_another_has_held_its_lock(monkeypatch, used_before):
    monkeypatch.setattr("featfw.cache.store._WAIT_SECONDS", 0)
    rows = {b"key": b"values"}
    with closing(Store()) as cache, closing(sqlite3.connect(cache_path())) as other:
        if used_before:
            cache.get("features", [b"key"])
        other.execute("BEGIN EXCLUSIVE")
        cache.put("features", rows)
        assert cache.get("features", [b"key"]) == {}
        other.rollback()
        cache.put("features", rows)
        assert cache.get("features", [b"key"]) == rows


def test_clearing_removes_the_caches_of_earlier_releases_and_nothing_else(cli, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", "elsewhere")
    folder = cache_path().parent
    for name in ("features-1.sqlite", "features-1.sqlite-wal", "features-2.sqlite", "notes.txt"):
        (folder / name).write_bytes(b"12345")
    assert not cli("cache", "clear").code
    assert [file.name for file in folder.iterdir()] == ["notes.txt"]


def test_the_cache_works_with_the_999_variables_of_an_old_sqlite(monkeypatch):
    connect = sqlite3.connect

    def limited(*arguments, **named):
        database = connect(*arguments, **named)
        database.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        return database

    monkeypatch.setattr(sqlite3, "connect", limited)
    rows = {number.to_bytes(2): b"value" for number in range(2500)}
    with closing(Store()) as store:
        store.put("features", rows)
        assert store.get("features", list(rows)) == rows


@pytest.mark.parametrize("name", ["level.json", "level.txt", "tables/level.csv"])
@pytest.mark.slow
def test_editing_a_file_that_a_plugin_reads_is_noticed(scenes, tmp_path, name):
    read = f"__import__('pathlib').Path(__file__).parent.joinpath('{name}').read_text()"
    words = "--descriptors", "mine", "--registry", write_registry(tmp_path, f"return [int({read})]")
    (tmp_path / name).parent.mkdir(exist_ok=True)
    output = tmp_path / "a.npz"
    for level in (1, 2):
        (tmp_path / name).write_text(str(level))
        subprocess.run([*FEATFW, "extract", scenes, *words, "--output", output], check=True)
        assert (np.load(output)["features"] == level).all()
