"""Features on disk, shared memory, worker processes, and the one way to a model."""

import os
import shutil
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import featfw
from featfw.features import back_ends, matrix
from featfw.features.batch import Column
from featfw.features.table import Features
from featfw.images import decode, memory
from featfw.learning.fit import fit
from featfw.samples.folders.data_set import read_data_set
from featfw.support.threads import Budget
from helpers import blobs, model_of, noise, save, write_registry


@pytest.fixture
def on_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(matrix, "MEMORY_BYTES", 0)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", None)


def test_a_matrix_on_disk_gives_back_any_rows(on_disk, tmp_path):
    values = np.random.default_rng(0).random((50, 7), np.float32)
    (stored,) = matrix.new_matrices(50, [Column(7)])
    stored[0:20], stored[20:50] = values[:20], values[20:]
    for rows in (slice(None), slice(45, 99), np.array([3, 4, 5, 5, 0, 49]), np.array([], int)):
        assert np.array_equal(stored[rows], values[rows])
    assert isinstance(stored, matrix.DiskMatrix)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("classifier", ["svm-compact", "svm-rbf"])
def test_features_on_disk_give_the_same_result(scenes, request, classifier):
    pipeline = featfw.Pipeline.choose(descriptors="cld,bof:words=5", classifier=classifier)
    in_memory = featfw.run(scenes, pipeline)
    request.getfixturevalue("on_disk")
    assert np.array_equal(
        featfw.run(scenes, pipeline).test.probabilities, in_memory.test.probabilities
    )


def test_too_little_space_is_found_before_any_photo_is_described(
    cli, scenes, on_disk, tmp_path, monkeypatch
):
    real = shutil.disk_usage(tmp_path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: real._replace(free=100))
    registry = write_registry(tmp_path, "raise AssertionError")
    words = "--descriptors", "mine", "--registry", registry, "--output", "m"
    assert "MB free. Free some space" in cli("train", scenes, *words).error


def test_commands_and_estimators_make_the_same_model(scenes, tmp_path):
    pipeline, samples = featfw.Pipeline.choose(descriptors="cld,bof:words=5"), read_data_set(scenes)
    featfw.train(scenes, pipeline, output=tmp_path / "command")
    estimator = featfw.ImageClassifier(descriptors="cld,bof:words=5")
    estimator.fit(samples.sources, np.take(samples.classes, samples.labels)).save(tmp_path / "api")
    assert (tmp_path / "command").read_bytes() == (tmp_path / "api").read_bytes()


def test_out_of_fold_probabilities_do_not_know_their_own_label(scenes):
    samples = read_data_set(scenes)
    np.random.default_rng(0).shuffle(samples.labels)
    pipeline = featfw.Pipeline.choose(descriptors="csd,ehd", classifier="knn:k=1")
    features = Features(samples, 256, featfw.Runtime())
    model, validated, probabilities, _ = fit(pipeline, samples, features)
    seen = model.probabilities([features.block(d, samples) for d in model.descriptors])
    assert validated.sources == list(samples.sources)
    assert np.mean(probabilities.argmax(axis=1) == samples.labels) < 0.75
    assert np.all(seen.argmax(axis=1) == samples.labels)


@pytest.mark.parametrize("classifier", ["svm-compact", "svm-rbf", "svm-linear", "svm-approx"])
def test_the_photos_beside_it_move_an_answer_only_by_rounding(classifier):
    model = model_of(*blobs(dimensions=700), classifier=classifier)
    rows = blobs((15, 15, 15), seed=1, dimensions=700)[0]
    alone = [model.probabilities([featfw.Block(row[None])])[0] for row in rows]
    together = model.probabilities([featfw.Block(rows)])
    assert np.allclose(together, alone, rtol=0, atol=1e-4)
    assert np.array_equal(together, model.probabilities([featfw.Block(rows)], jobs=3))


def test_large_decodes_share_a_budget(tmp_path, monkeypatch):
    paths = [save(tmp_path / f"a.{kind}", noise(100, 100)) for kind in ("png", "tif", "bmp", "jpg")]
    monkeypatch.setattr(memory, "_NEGLIGIBLE_BYTES", 0)
    monkeypatch.setattr(memory, "_decodes", Budget(2 * 100 * 100 * memory.BYTES_PER_PIXEL))
    inside, counts, normalise = set(), [], decode._normalise

    def watched(loaded):
        inside.add(threading.get_ident())
        time.sleep(0.02)
        counts.append(len(inside))
        inside.remove(threading.get_ident())
        return normalise(loaded)

    monkeypatch.setattr(decode, "_normalise", watched)
    featfw.Extractor("cld", n_jobs=8).transform(paths * 10)
    assert max(counts) == 2


@pytest.fixture
def eager_processes(monkeypatch):
    monkeypatch.setattr(back_ends, "_LEAST_PHOTOS", 1)
    monkeypatch.setattr(back_ends, "_LEAST_PROCESSES", 2)
    monkeypatch.setattr("joblib.cpu_count", lambda **_: 2)


@pytest.mark.slow
def test_worker_processes_change_no_value(scenes, eager_processes, monkeypatch):
    extractor, paths = featfw.Extractor("cld,bof:words=5", n_jobs=1), sorted(scenes.glob("*/*"))
    expected = extractor.fit_transform(paths)
    monkeypatch.setattr("featfw.images.opening.decode", None)  # Only workers can decode now.
    assert np.array_equal(extractor.set_params(n_jobs=2).transform(paths), expected)


def test_a_user_s_descriptor_stays_in_the_process_that_set_it_up(scenes, eager_processes):
    class Local(featfw.Descriptor):
        def names(self):
            return ["process"]

        def describe(self, image):
            return [os.getpid() % 1000]

    values = featfw.Extractor([Local()], n_jobs=2).transform(sorted(Path(scenes).glob("*/*")))
    assert set(values.ravel()) == {os.getpid() % 1000}
