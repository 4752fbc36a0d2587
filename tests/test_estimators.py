import pickle

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import featfw
from featfw import Extractor, ImageClassifier
from helpers import every_classifier, noise, write_registry


@pytest.fixture(scope="module")
def paths(scenes):
    return sorted(scenes.glob("*/*"))


LABELS = np.repeat([7, 3], 20)


def test_paths_pil_images_arrays_and_generators_give_the_same(paths):
    pictures = [Image.open(path) for path in paths[:3]]
    expected = [featfw.describe(path, "csd,cld") for path in paths[:3]]
    arrays = np.array(pictures)
    for samples in (
        paths[:3],
        np.array(list(map(str, paths[:3])))[:, None],
        pictures,
        arrays,
        iter(arrays),
    ):
        assert np.array_equal(Extractor(["csd", "cld"]).fit_transform(samples), expected)


@pytest.mark.parametrize("columns", ["path", ["path"]])
def test_pandas_output_keeps_each_row_with_its_photo(paths, columns):
    frame = pd.DataFrame({"path": map(str, paths), "number": range(40)})
    frame = frame.sample(frac=1, random_state=0)
    both = ColumnTransformer([("photo", Extractor("ehd"), columns)], remainder="passthrough")
    both.set_output(transform="pandas")
    for table in (both.fit_transform(frame), both.transform(frame)):
        assert table.index.equals(frame.index)
        expected = [featfw.describe(paths[number], "ehd") for number in table["remainder__number"]]
        assert np.array_equal(table.iloc[:, :80], expected)


def test_a_frame_of_several_columns_is_not_read_as_pictures():
    with pytest.raises(ValueError, match="2 columns"):
        Extractor().transform(pd.DataFrame({"path": ["a.jpg"], "label": ["a"]}))


def test_a_random_state_is_a_source_of_seeds(paths):
    def codebook(state):
        return Extractor("bof:words=5", random_state=state).fit(paths[:2]).descriptors_[0].codebook

    shared = np.random.RandomState(0)
    first, second = codebook(shared), codebook(shared)
    assert np.array_equal(first, codebook(np.random.RandomState(0)))
    assert not np.array_equal(first, second)
    assert ImageClassifier(descriptors="cld", random_state=shared).fit(paths, LABELS).classes_.any()


@every_classifier
@pytest.mark.slow
def test_sample_weights_count(paths, classifier):
    def probabilities(rows, weights=None, labels=LABELS):
        model = ImageClassifier(descriptors="cld,ehd", scaler="minmax", classifier=classifier)
        return model.fit(np.take(paths, rows), labels[rows], weights).predict_proba(paths)

    every = np.arange(40)
    assert np.array_equal(probabilities(every, every % 4 > 0), probabilities(every[every % 4 > 0]))
    assert np.array_equal(probabilities(every, 3), probabilities(every))
    # Half of the labels are swapped, so only the weights can say which half to believe.
    swapped = every % 2 == 1
    labels, trust = np.where(swapped, 10 - LABELS, LABELS), np.where(swapped, 1e-3, 1)
    answers = (probabilities(every, w, labels).argmax(axis=1) for w in (trust, 1 / trust))
    trusting, misled = (np.mean(np.array([3, 7])[found] == LABELS) for found in answers)
    assert trusting > misled + 0.3


@pytest.mark.parametrize("weights", [[1], -np.ones(40), np.zeros(40), np.full(40, np.nan)])
def test_wrong_sample_weights_are_refused(paths, weights):
    with pytest.raises(ValueError, match="sample_weight"):
        ImageClassifier().fit(paths, LABELS, weights)


def test_a_classifier_that_would_ignore_the_weights_is_refused_them(paths):
    members = {"fit": lambda *_: None, "scores": lambda *_: None}
    classifier = ImageClassifier(classifier=type("Plain", (featfw.Classifier,), members)())
    with pytest.raises(ValueError, match="cannot weigh images"):
        classifier.fit(paths, LABELS, np.arange(40))


def test_features_have_distinct_names():
    names = Extractor("cld:y=1:c=1,csd:bins=32,csd").get_feature_names_out()
    assert names[[0, 3, 35]].tolist() == ["cld.y0", "csd:bins=32.bin0", "csd.bin0"]
    assert len(set(names)) == 3 + 32 + 64


def test_only_what_learns_needs_fitting_and_a_clone_forgets(paths):
    extractor = Extractor("bof:words=5").fit(paths[:3])
    assert np.array_equal(
        pickle.loads(pickle.dumps(extractor)).transform(paths[:2]), extractor.transform(paths[:2])
    )
    for call in (clone(extractor).transform, ImageClassifier().predict):
        with pytest.raises(NotFittedError):
            call(paths)


@pytest.mark.slow
def test_grid_search_in_worker_processes_with_a_registry_plugin(paths, tmp_path):
    registry = write_registry(tmp_path, "return [0]")
    pipeline = make_pipeline(Extractor(registry=registry), StandardScaler(), LogisticRegression())
    grid = {"extractor__descriptors": ["mine", "csd,ehd"]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(paths, LABELS)
    assert search.best_params_ == {"extractor__descriptors": "csd,ehd"}
    assert search.best_estimator_[:-1].get_feature_names_out()[-1] == "ehd.r3c3_nondirectional"


def test_a_fitted_classifier_travels_between_processes(paths, tmp_path):
    registry = write_registry(tmp_path, "return [image.pixels.mean()]")
    classifier = ImageClassifier(descriptors="cld,mine", registry=registry)
    assert is_classifier(classifier)
    done = cross_validate(
        classifier, paths, LABELS, cv=2, n_jobs=2, return_estimator=True, scoring="roc_auc"
    )
    assert np.array_equal(
        done["test_score"], cross_val_score(classifier, paths, LABELS, cv=2, scoring="roc_auc")
    )
    assert set(done["estimator"][0].predict(paths)) == {3, 7}


def test_integer_labels_survive_saving_and_a_loaded_model_can_be_refitted(paths, tmp_path):
    ImageClassifier("fast").fit(paths, LABELS).save(tmp_path / "m")
    loaded = featfw.load(tmp_path / "m")
    assert loaded.classes_.tolist() == [3, 7]
    assert np.array_equal(
        clone(loaded).fit(paths, LABELS).predict_proba(paths), loaded.predict_proba(paths)
    )


def test_an_unreadable_file_raises_because_rows_must_line_up(paths):
    with pytest.raises(featfw.UnreadableImageError, match=r"missing\.jpg"):
        Extractor().transform([*paths[:2], "missing.jpg"])


@pytest.mark.parametrize("single", ["photo.jpg", noise()])
def test_one_image_is_not_mistaken_for_a_list(single):
    with pytest.raises(ValueError, match=r"pass \[image\]"):
        Extractor().transform(single)
