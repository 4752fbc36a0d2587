"""A second `predict` reads only what has changed, and is never stale."""

import os
import shutil
import time
from types import SimpleNamespace

import pytest

import featfw
from featfw.cache.signatures import signature_of
from featfw.cache.store import cache_path
from featfw.features import record
from featfw.images import opening
from helpers import drawings, noise, save

CACHED = featfw.Runtime(cache=True)


def answers(folder, runtime=CACHED, model=None):
    time.sleep(0.06)  # A file that has only just changed has no signature yet.
    return {p.path: p.probability for p in featfw.predict(folder, model, runtime=runtime)}


@pytest.fixture
def library(tmp_path):
    for number, pixels in enumerate(drawings(20)):
        save(tmp_path / "library" / f"{number}.bmp", pixels)
    if not (tmp_path / "library" / "0.bmp").stat().st_ctime_ns % 10**7 or os.name != "posix":
        pytest.skip("this file system keeps no exact change times")
    return tmp_path / "library"


@pytest.fixture
def work(monkeypatch):
    """Lists of the files that are read and of the contents that are decoded."""
    seen, read, decode = (
        SimpleNamespace(read=[], decoded=[]),
        record.read_file,
        opening.decode,
    )
    monkeypatch.setattr(record, "read_file", lambda p: seen.read.append(p) or read(p))
    monkeypatch.setattr(opening, "decode", lambda c, n: seen.decoded.append(c) or decode(c, n))
    return seen


def test_unchanged_photos_are_not_read_even_if_their_features_overflow(library, work, monkeypatch):
    monkeypatch.setenv("FEATFW_CACHE_MB", "1")  # The features of 40 photos take 2 MB.
    first = answers(library)
    added = str(save(library / "new.png", noise()))
    work.read.clear()
    second = answers(library)
    assert work.read == [added]
    assert first.items() < second.items()
    assert second == answers(library, featfw.Runtime(jobs=1))


@pytest.mark.parametrize("change", ["edit", "replace", "swap", "relink"])
def test_a_change_that_keeps_size_and_time_is_noticed(library, change):
    first, second = library / "0.bmp", library / "39.bmp"
    for path in (first, second):
        os.utime(path, ns=(10**18, 10**18))
    (library / "link.bmp").symlink_to(shutil.copy2(first, library.parent))
    before = answers(library)
    if change == "edit":
        first.write_bytes(second.read_bytes())
        os.utime(first, ns=(10**18, 10**18))
    elif change == "replace":
        shutil.copy2(second, library / "draft").replace(first)
    elif change == "swap":
        first.rename(library / "draft")
        second.rename(first)
        (library / "draft").rename(second)
    else:
        (library / "link.bmp").unlink()
        (library / "link.bmp").symlink_to(shutil.copy2(second, library.parent))
    assert before != answers(library) == answers(library, featfw.Runtime())


def test_a_copied_library_is_read_but_not_described_again(library, work):
    first = answers(library)
    work.decoded.clear()
    copied = answers(shutil.copytree(library, library.with_name("copy")))
    assert (list(copied.values()), work.decoded) == (list(first.values()), [])


def test_another_model_in_the_same_file_gives_its_own_answers(library, scenes, tmp_path):
    model, found = tmp_path / "model.featfw", []
    for spec in ("svm-linear:c=0.01", "svm-linear:c=10"):
        featfw.train(
            scenes, featfw.Pipeline.choose(descriptors="cld", classifier=spec), output=model
        )
        found.append(answers(library, model=model))
        assert found[-1] == answers(library, featfw.Runtime(), model)
    assert found[0] != found[1]


@pytest.mark.parametrize("age", ["just now", "in whole seconds"])
def test_a_time_that_could_hide_a_change_gives_no_signature(library, age):
    path = library / "0.bmp"
    time.sleep(0.06)
    assert signature_of(str(path), path.stat())
    changed = time.time_ns() + 10**9 if age == "just now" else 10**18
    fake = SimpleNamespace(st_size=1, st_ino=1, st_mtime_ns=1, st_ctime_ns=changed)
    assert not signature_of(str(path), fake)


def test_a_job_that_outgrows_the_cache_spares_the_answers(library, work, monkeypatch):
    monkeypatch.setenv("FEATFW_CACHE_MB", "2")
    answers(library)
    extractor = featfw.Extractor("lbp:grid=2", cache=True)
    for seed in range(3):
        photos = [
            save(library.parent / f"{seed}/{n}.png", noise(9, 9, 600 * seed + n))
            for n in range(600)
        ]
        extractor.transform(photos)
    work.read.clear()
    answers(library)
    assert not work.read
    assert cache_path().stat().st_size < 2_400_000


def test_a_folder_that_is_swapped_during_a_run_spoils_no_later_one(library, monkeypatch):
    other = library.with_name("other")
    for path in library.iterdir():
        save(other / path.name, noise(seed=int(path.stem)))
    read, done = record.read_file, library.with_name("done")

    def swap_and_read(path):
        if path.endswith("/11.bmp") and not done.exists():
            library.rename(done)
            other.rename(library)
        return read(path)

    monkeypatch.setattr(record, "read_file", swap_and_read)
    answers(library, featfw.Runtime(cache=True, jobs=1))
    assert answers(done) == answers(done, featfw.Runtime())


def test_probabilities_and_familiarity_take_one_description(library, work):
    classifier, paths = featfw.load(), sorted(library.iterdir())
    expected = featfw.load().familiarity(paths)
    work.decoded.clear()
    classifier.predict_proba(paths)
    assert (classifier.familiarity(paths) == expected).all()
    assert len(work.decoded) == len(paths)
    classifier.predict_proba(paths)
    paths[0].write_bytes(paths[-1].read_bytes())
    assert classifier.familiarity(paths)[0] == pytest.approx(expected[-1], abs=1e-3)
