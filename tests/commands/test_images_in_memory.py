"""The commands' functions on images that are no files, and after a change of folder."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image
from sklearn.pipeline import make_pipeline

import featfw

FORMS = pytest.mark.parametrize(
    "form",
    [
        lambda path: path.read_bytes(),
        lambda path: io.BytesIO(path.read_bytes()),
        lambda path: Image.open(io.BytesIO(path.read_bytes())),
        lambda path: np.asarray(Image.open(io.BytesIO(path.read_bytes()))),
    ],
)


@FORMS
def test_predict_extract_similar_and_inspect_take_any_form(scenes, tmp_path, form):
    paths = sorted(scenes.glob("*/*"))[::20]
    expected = [pytest.approx(each.probability, abs=1e-4) for each in featfw.predict(paths)]
    found = list(featfw.predict(map(form, paths)))
    assert [each.probability for each in found] == expected
    assert [each.path for each in found] == ["image 0", "image 1"]
    assert [each.probability for each in featfw.predict(form(paths[0]))] == expected[:1]

    values = featfw.describe(paths[0], "cld")
    featfw.extract([form(paths[0]), paths[1]], "cld", output=tmp_path / "a.npz")
    assert np.array_equal(np.load(tmp_path / "a.npz")["features"][0], values)
    (search,) = featfw.similar([form(paths[0])], within=scenes, descriptors="cld").searches
    assert search.matches[0] == (str(paths[0]), 0)
    (seen,) = featfw.inspect([form(paths[0])], descriptors="cld", output=tmp_path / "a.html")
    assert np.array_equal(seen.values[0], values)


def test_a_job_that_needs_files_says_so(tmp_path):
    for call in (
        featfw.duplicates,
        featfw.Library,
        lambda i: featfw.predict(i, sort_into=tmp_path),
    ):
        with pytest.raises(featfw.UsageError, match="give their paths"):
            call([b"bytes"])
    with pytest.raises(TypeError, match="An image is a path"):
        featfw.predict([None])


def test_a_library_and_lazy_predictions_survive_a_change_of_folder(scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(scenes)
    library, waiting = featfw.Library("indoor", descriptors="cld"), featfw.predict("indoor")
    query, expected = min(scenes.glob("indoor/*")), list(featfw.predict("indoor"))
    (before,) = library.similar(query, top=1)
    shutil.copytree("outdoor", tmp_path / "indoor")
    monkeypatch.chdir(tmp_path)
    assert library.similar(query, top=1) == [(str(scenes / before.path), before.distance)]
    assert list(waiting) == expected


def test_a_pipeline_that_ends_in_the_classifier_takes_set_output(scenes):
    paths = sorted(scenes.glob("*/*"))
    labels = [path.parent.name for path in paths]
    steps = make_pipeline(featfw.ImageClassifier(descriptors="cld", classifier="knn"))
    frame = steps.set_output(transform="pandas").fit_transform(paths, labels)
    assert (frame.shape, frame.columns[0].startswith("cld.")) == ((40, 22), True)
    assert steps.score(paths, labels) > 0.8
