import json
import zipfile

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import featfw
from featfw.learning.familiarity import Familiarity
from helpers import FIXTURES, drawings, read_csv, save, write_registry
from non_photos import non_photos


def clusters(counts, seed, dimensions=300):
    """Return rows about one centre for each class, of which later ones are looser, and labels."""
    labels, random = np.repeat(np.arange(len(counts)), counts), np.random.default_rng(seed)
    scatter = random.normal(size=(len(labels), dimensions)) * (1 + 0.2 * labels[:, None])
    return (scatter + 12 * np.eye(dimensions)[labels]).astype(np.float32), labels


def fitted(counts, seed=0):
    rows, labels = clusters(counts, seed)
    no_photos = np.random.default_rng(1000).normal(-1, 1, (48, rows.shape[1])).astype(np.float32)
    return Familiarity.fit(np.vstack([rows, no_photos]), labels, np.arange(len(labels)) % 5)


@pytest.mark.parametrize("counts", [(150, 150, 150), (300, 100, 30), (20, 20, 20)])
def test_about_a_twentieth_of_new_rows_of_the_trained_classes_are_unfamiliar(counts):
    shares = [
        fitted(counts, seed).of(clusters(np.multiply(counts, 3), 99 - seed)[0]) for seed in range(8)
    ]
    assert 0.025 < np.mean(np.less(shares, 0.05)) < 0.075
    assert 0.38 < np.mean(np.less(shares, 0.5)) < 0.56
    assert 0 <= np.min(shares) <= np.max(shares) <= 1


def test_rows_of_another_class_rank_below_them():
    rows, labels = clusters((100,) * 4, seed=1)
    assert roc_auc_score(labels < 3, fitted((100,) * 3).of(rows)) > 0.99


def test_a_far_row_is_unfamiliar_even_to_a_model_of_four_photos():
    assert fitted((2, 2)).of(np.full((1, 300), 9, np.float32)) < 0.05


def test_features_that_never_vary_make_nothing_unfamiliar():
    ones = np.ones((30, 4), np.float32)
    assert Familiarity.fit(ones.copy(), np.arange(20) % 2, np.arange(20) % 5).of(ones).min() > 0.5


def test_the_ready_model_knows_what_is_no_photograph():
    for kind, files in non_photos(5, seed=2).items():
        assert featfw.load().familiarity(files).max() < 0.05, kind


def test_it_is_saved_and_fills_the_column(cli, scenes, tmp_path):
    paths = sorted(scenes.glob("*/*"))
    model = featfw.ImageClassifier("fast").fit(paths, [path.parent.name for path in paths])
    model.save("m")
    pictures = [*drawings(15, seed=5), np.zeros((90, 120, 3), np.uint8)]
    files = [save(tmp_path / f"new/{number:02}.png", p) for number, p in enumerate(pictures)]
    column = [
        float(row["familiarity"]) for row in read_csv(cli("predict", "new", "--model", "m").out)
    ]
    assert column == model.familiarity(files).tolist()
    assert column[-1] < 0.05 < np.median(column[:-1])


def test_a_model_without_it_leaves_the_column_empty(cli, scenes):
    rows = read_csv(cli("predict", scenes, "--model", FIXTURES / "format-1.featfw").out)
    assert {row["familiarity"] for row in rows} == {""}
    assert np.isnan(featfw.load(FIXTURES / "format-1.featfw").familiarity(drawings(1))).all()


def test_arrays_that_do_not_fit_the_model_are_refused(tmp_path):
    featfw.load().save(tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m") as old, zipfile.ZipFile(tmp_path / "odd", "w") as new:
        manifest = json.loads(old.read("model.json"))
        members = manifest["familiarity"]
        members["centre"], members["unit"] = members["unit"], members["centre"]
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "model.json" else old.read(name))
    with pytest.raises(featfw.ModelError, match="familiarity's centre"):
        featfw.load(tmp_path / "odd")


def test_the_ready_model_holds_no_array_with_a_row_for_each_photo():
    model = featfw.load().model_
    arrays = [*model.familiarity.arrays.values(), *model.classifiers[0].get_state().values()]
    assert max(array.size for array in arrays) <= (len(model.classes) + 1) * model.dimensions


@pytest.mark.parametrize(
    "fails", ["image.grey.std() < 5", "image.width != 192 or image.height != 144"]
)
def test_a_plugin_that_fails_on_what_is_no_photo_still_trains(cli, scenes, tmp_path, fails):
    own = (
        "--registry",
        write_registry(tmp_path, f"return [np.nan if {fails} else image.grey.mean()]"),
    )
    assert not cli("train", scenes, "--descriptors", "mine,cld", *own, "--output", "m").code
    rows = read_csv(cli("predict", scenes, "--model", "m", *own).out)
    assert np.median([float(row["familiarity"]) for row in rows]) > 0.3
