"""Sweeps, degradations, scikit-learn's classifiers, and the table for a paper."""

import shutil
import subprocess

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import featfw
from featfw.evaluation.candidates import candidate_pipelines
from featfw.features.damage import damaged
from featfw.images import opening
from featfw.registry.sweeps import swept
from featfw.testing.region_laws import region_image
from helpers import blobs, create, noise, trained, training_set
from region_pictures import ellipse

pytestmark = pytest.mark.slow


def labels_of(**options):
    return [pipeline.label for pipeline in candidate_pipelines(**options)]


def test_a_sweep_gives_a_row_for_each_setting():
    assert labels_of(descriptors="cld:y=3|6:c=1 | 3,csd")[::2] == [
        "cld:y=3:c=1",
        "cld:y=6:c=1",
        "csd",
    ]
    assert labels_of(descriptors="csd:bins=32|64,ehd", combinations=True)[3:] == [
        "csd:bins=32,ehd",
        "csd,ehd",
    ]
    assert labels_of(descriptors="ehd", classifier="knn:k=1|3") == [
        "ehd · knn:k=1",
        "ehd · knn:k=3",
    ]
    assert swept('x:file="a|b"|c/d', 9) == [['x:file="a|b"', "x:file=c/d"]]
    many = "|".join(map(str, range(1000)))
    with pytest.raises(featfw.UsageError, match="1,000,000,000 settings; the limit is 255"):
        labels_of(descriptors=f"hog:a={many}:b={many}:c={many}")
    with pytest.raises(featfw.UsageError, match="Only `compare`"):
        featfw.describe(noise(), "csd:bins=32|64")


def test_parameters_are_set_and_searched_as_nested_ones(scenes, tmp_path):
    paths = sorted(scenes.glob("*/*"))
    labels = [path.parent.name for path in paths]
    classifier = featfw.ImageClassifier(descriptors="csd,cld", classifier="knn", copies="bytes")
    assert classifier.get_params()["descriptors__csd__bins"] == 64
    grid = {"descriptors__cld__y": [1, 3], "classifier__k": [3]}
    search = GridSearchCV(classifier, grid, cv=2, error_score="raise").fit(paths, labels)
    search.best_estimator_.save(tmp_path / "m")
    loaded = featfw.load(tmp_path / "m")
    assert loaded.get_params().items() >= search.best_params_.items()
    assert classifier.descriptors == "csd,cld"

    extractor = featfw.Extractor(create(featfw.Descriptor, "csd"))
    assert clone(extractor).set_params(descriptors__bins=32).transform(paths[:1]).shape == (1, 32)
    assert extractor.descriptors.bins == 64
    with pytest.raises(ValueError, match="Did you mean descriptors__bins"):
        extractor.set_params(descriptors__bin=32)


def test_every_level_is_tested_from_one_more_decode(scenes, monkeypatch):
    decoded, decode = [], opening.decode
    monkeypatch.setattr(opening, "decode", lambda c, n: decoded.append(c) or decode(c, n))
    monkeypatch.setattr("featfw.evaluation.timing.TIMED_IMAGES", 1)
    options = {"descriptors": "cld,ehd", "classifier": "knn", "copies": "bytes"}
    levels = "salt-and-pepper:share=0|0.3|1,jpeg"
    rows = featfw.compare(scenes, degrade=levels, **options).rows
    assert len(decoded) == 40 + 12 + 1
    for row in rows:
        none, _, total, jpeg = row.to_json()["degradations"]
        assert (none["accuracy"], jpeg["spec"]) == (row.accuracy, "jpeg:quality=25")
        assert total["accuracy"] < row.accuracy
    noisy = featfw.compare(scenes, degradation=featfw.Degradation(0.3), **options).rows[0]
    same = rows[0].degradations["salt-and-pepper:share=0.3"]
    assert np.array_equal(noisy.degraded.probabilities, same.probabilities)


def applied(spec, image):
    return damaged(image, (create(featfw.Degrader, spec),), np.random.default_rng(0))


def test_each_degradation_does_what_its_level_says():
    grey, picture = featfw.Image(np.full((100, 200), 100, np.uint8)), featfw.Image(noise())
    assert applied("gaussian-noise:sigma=20", grey).pixels.std() == pytest.approx(20, rel=0.02)
    assert applied("brightness:factor=1.5", grey).pixels.mean() == 150
    assert (
        applied("crop:share=0.5", grey).pixels.shape
        == applied("scale", grey).pixels.shape
        == (50, 100, 3)
    )
    errors = [
        abs(applied(f"jpeg:quality={q}", picture).grey - 1.0 * picture.grey).mean()
        for q in (95, 10)
    ]
    assert 3 * errors[0] < errors[1]
    nearly = applied("rotate:degrees=89.999", picture).pixels
    assert abs(nearly - 1.0 * np.rot90(picture.pixels)).max() <= 1


def test_a_regions_mask_moves_with_its_pixels():
    region = region_image(noise(200, 200), ellipse(200, 200, (80, 30)))
    geometry = create(featfw.Descriptor, "geometry")
    before, after = (
        geometry.describe(each) for each in (region, applied("rotate:degrees=30", region))
    )
    assert after[0] == pytest.approx(before[0], rel=0.01)
    assert np.degrees(after[7]) == pytest.approx(-60, abs=0.5)


@pytest.mark.parametrize("estimator", [SVC(C=3), GaussianNB(), KNeighborsClassifier(3)], ids=repr)
def test_any_classifier_of_scikit_learn_is_cross_validated_and_says_that_it_cannot_be_saved(
    scenes, tmp_path, caplog, estimator
):
    pipeline = featfw.Pipeline.choose(descriptors="cld", classifier=estimator)
    result = featfw.run(scenes, pipeline, copies="bytes", report=tmp_path / "r.html")
    assert result.accuracy > 0.65
    assert result.pipeline.label == f"cld · {estimator!r}"
    with pytest.raises(featfw.UsageError, match="cannot be saved"):
        featfw.train(tmp_path / "not read", pipeline, output=tmp_path / "m")
    paths = sorted(scenes.glob("*/*"))
    classifier = featfw.ImageClassifier(descriptors="cld", classifier=estimator, copies="bytes")
    assert (
        classifier.fit(paths, labels := [p.parent.name for p in paths]).score(paths, labels) > 0.8
    )
    assert "cannot be saved" in caplog.text
    assert not hasattr(estimator, "classes_")


@pytest.mark.parametrize("counts", [(60, 60), (60, 60, 60)])
def test_logistic_and_the_forest_give_the_probabilities_of_scikit_learn(counts):
    (features, labels), (unseen, _) = blobs(counts), blobs(counts, seed=1)
    weights = training_set(features, labels).weights()
    shares = np.exp(trained("logistic:c=0.1", features, labels).scores(unseen))
    expected = LogisticRegression(alpha=10).fit(features, labels, weights).predict_proba(unseen)
    assert shares / shares.sum(axis=1, keepdims=True) == pytest.approx(expected, abs=0.02)
    forest = RandomForestClassifier(20, max_depth=4, random_state=0).fit(features, labels, weights)
    found = trained("random-forest:trees=20:depth=4", features, labels).scores(unseen)
    assert np.exp(found) - 1 / 20 == pytest.approx(forest.predict_proba(unseen), abs=1e-6)


def test_the_table_has_the_chosen_columns_and_the_best_in_bold(cli, scenes, tmp_path):
    command = "compare", scenes, "--descriptors", "cld:y=1|10", "--classifier", "knn"
    cli(*command, "--output", "t.md", "--columns", "pipeline,length,cv,cv")
    heading, _, first, second = (tmp_path / "t.md").read_text().splitlines()
    assert heading == "| Pipeline | Length | CV |"
    assert (first.count("**"), second.count("**")) == (2, 0)
    cli(*command, "--output", "t.tex", "--degrade", "salt-and-pepper,rotate", "--report", "r.html")
    table = (tmp_path / "t.tex").read_text()
    headings = table.splitlines()[2].split(" & ")
    assert len(set(filter(None, headings))) == len(headings)
    assert all(
        f'id="{name}"' in (tmp_path / "r.html").read_text() for name in ("sweeps", "robustness")
    )
    if shutil.which("pdflatex"):
        (tmp_path / "p.tex").write_text(
            rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}"
        )
        subprocess.run(["pdflatex", "-halt-on-error", "p.tex"], check=True, capture_output=True)


def test_each_group_gets_its_accuracy(cli, scenes, tmp_path):
    rows = [
        f"{path},{path.parent.name},<site {n % 4}>"
        for n, path in enumerate(sorted(scenes.glob("*/*")))
    ]
    (tmp_path / "t.csv").write_text("\n".join(["path,label,site", *rows]))
    options = "--group-column", "site", "--folds", 4, "--descriptors", "cld", "--report", "r.html"
    result = cli("run", "t.csv", *options, "--json").json
    assert len(result["per_group_accuracy"]) == 4
    assert np.mean([*result["per_group_accuracy"].values()]) == pytest.approx(result["accuracy"])
    assert "<td>&lt;site 3&gt;</td>" in (tmp_path / "r.html").read_text()
