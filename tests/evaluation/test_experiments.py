"""Declared groups, `--folds`, `evaluate`, and what is said of each photo."""

import hashlib
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

import featfw
from featfw.evaluation.metrics import FOLD_VARIANCE, Scores
from featfw.samples.splits import assign_folds, hold_out, k_fold_splits
from featfw.samples.table import Samples
from helpers import fill, noise, read_csv, save, untimed

CHEAP = "--descriptors", "cld", "--classifier", "knn:k=1"


@pytest.fixture
def sites(tmp_path):
    """Each site has a colour for each class, so knowing a site is knowing its labels."""
    random, rows = np.random.default_rng(0), ["path,label,site"]
    for site, label in np.ndindex(20, 2):
        colour = random.integers(0, 200, 3, np.uint8)
        for number in range(4):
            name = f"{site}-{label}-{number}.png"
            save(tmp_path / name, colour + noise(16, 16, len(rows)) // 8)
            rows.append(f"{name},{'ab'[label]},s{site}")
    (tmp_path / "sites.csv").write_text("\n".join(rows))
    return tmp_path / "sites.csv"


@pytest.mark.parametrize("words", [[], ["--folds", 4, "--repeats", 2]])
def test_groups_take_away_what_knowing_the_site_gives(cli, sites, words):
    options = "run", sites, *CHEAP, "--scaler", "none", "--json", *words
    leaky = cli(*options).json
    assert min(leaky["accuracy"], leaky["cv_accuracy"]) > 0.85
    # One split tests only six sites, so three are averaged.
    honest = [cli(*options, "--group-column", "Site", "--seed", seed).json for seed in range(3)]
    for figure in ("accuracy", "cv_accuracy"):
        assert np.mean([result[figure] for result in honest]) < 0.75
    assert all(result["accuracy_interval"][0] < 0.5 for result in honest)


def test_fit_takes_groups(sites):
    rows = read_csv(sites.read_text())
    paths, labels = [sites.parent / row["path"] for row in rows], [row["label"] for row in rows]
    model = featfw.ImageClassifier(descriptors="cld", scaler="none", classifier="knn:k=1")
    assert model.fit(paths, labels).model_.cv_accuracy > 0.85
    assert model.fit(paths, labels, groups=np.arange(160) // 8).model_.cv_accuracy < 0.75


@pytest.mark.parametrize("seed", range(20))
def test_no_split_divides_a_group_or_starves_a_class(seed):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(12), random.integers(3, 80, 12))
    labels = np.where(
        (groups < 3) & (random.random(len(groups)) < 0.5), 2, np.arange(len(groups)) % 2
    )
    labels[np.searchsorted(groups, [0, 1, 2])] = 2
    samples = Samples.of([""] * len(groups), "abc", labels, declared=list(map(str, groups)))
    folds = list(k_fold_splits(samples, 5, 1, seed))
    assert np.array_equal(sum(split.tested for split in folds), np.ones(len(groups)))
    assert set(hold_out(samples, seed).test.labels) == {0, 1, 2}
    for split in (hold_out(samples, seed), *folds):
        assert not set(split.test.declared) & set(split.training.declared)
        training, tuning = split.training, assign_folds(split.training, seed)
        assert all(len(set(tuning[training.labels == label])) >= 2 for label in range(3))
        assert np.array_equal(tuning, tuning[training.groups])


def test_a_class_that_the_groups_leave_untestable_is_named(cli, sites):
    sites.write_text(sites.read_text().replace(",a,s3\n", ",rare,s3\n"))
    assert (
        "'rare' (1 group) untestable" in cli("run", sites, *CHEAP, "--group-column", "site").error
    )


def test_a_given_test_part_loses_the_groups_that_also_train(cli, sites):
    header, *rows = sites.read_text().splitlines()
    rows = [f"{row},{'test' if number >= 124 else 'train'}" for number, row in enumerate(rows)]
    sites.write_text("\n".join([f"{header},split", *rows]))
    result = cli("run", sites, *CHEAP, "--group-column", "site", "--json").json
    assert (result["n_test"], len(result["duplicates"])) == (32, 4)
    assert result["duplicates"][0]["reason"].startswith("in the group of")


class Spy(featfw.Descriptor):
    """Learns which photos it has seen, and says of each whether it is one of them."""

    seen: featfw.Array = featfw.learned()

    def names(self):
        return ["seen"]

    def learn(self, images, seed):
        self.seen = np.array([image.pixels.sum() for image in images])
        Spy.lessons.append(set(self.seen))

    def describe(self, image):
        return [image.pixels.sum() in self.seen]


class Fixed(featfw.Descriptor):
    def names(self):
        return ["mean"]

    def describe(self, image):
        Fixed.calls += 1
        return [image.pixels.mean()]


def test_each_fold_learns_alone_and_fixed_descriptors_are_extracted_once(scenes):
    Spy.lessons, Fixed.calls = [], 0
    pipeline = featfw.Pipeline.choose(descriptors=[Spy(), Fixed()], classifier="knn")
    result = featfw.run(scenes, pipeline, folds=4, repeats=2, runtime=featfw.Runtime(jobs=1))
    assert [len(lesson) for lesson in Spy.lessons] == [30] * 8
    assert not set.intersection(*Spy.lessons[:4])
    assert Spy.lessons[:4] != Spy.lessons[4:]
    assert 40 < Fixed.calls <= 40 + 16  # Some are timed.
    assert (len(result.setting.test_paths), result.test.confusion.sum()) == (40, 80)
    assert result.test.evidence == pytest.approx(40 / FOLD_VARIANCE)


def test_folds_have_the_keys_of_run_and_compare_agrees(cli, scenes):
    options = scenes, "--classifier", "knn", "--folds", 3, "--repeats", 2, "--noise", 0.2, "--json"
    result = cli("run", *options, "--descriptors", "ehd").json
    rows = cli("compare", *options, "--descriptors", "cld,ehd").json["rows"]
    (row,) = (row for row in rows if row["pipeline"] == result["pipeline"])
    assert row["cv_accuracy"] == result["cv_accuracy"]
    second = cli("run", *options, "--descriptors", rows[1]["pipeline"]["descriptors"][0]).json
    assert untimed(second) == untimed(rows[1])
    assert result.keys() == cli("run", scenes, *CHEAP, "--json").json.keys()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--folds", 1], "from 2"),
        (["--repeats", 2], "Add --folds"),
        (["--folds", 41], "fewer folds"),
    ],
)
def test_impossible_folds_are_refused(cli, scenes, words, message):
    assert message in cli("run", scenes, *CHEAP, *words).error


def test_predictions_start_with_wrong_labels_and_are_a_table_with_the_same_groups(cli, sites):
    sites.write_text(sites.read_text().replace("7-1-2.png,b", "7-1-2.png,a"))
    words = "--descriptors", "cld", "--scaler", "none", "--classifier", "knn:k=3", "--folds", 10
    cli("run", sites, *words, "--repeats", 2, "--predictions", "p.csv")
    rows = read_csv(Path("p.csv").read_text())
    assert list(rows[0]) == [
        "path",
        "label",
        "predicted",
        "probability",
        "site",
        "probability[a]",
        "probability[b]",
    ]
    beliefs = [float(row[f"probability[{row['label']}]"]) for row in rows]
    assert (len(rows), beliefs) == (160, sorted(beliefs))
    assert "7-1-2.png" in [Path(row["path"]).name for row in rows[:3]]
    cli("run", sites, *words, "--group-column", "site", "--predictions", "p.csv")
    assert all(
        row["site"] == "s" + Path(row["path"]).name.split("-")[0]
        for row in read_csv(Path("p.csv").read_text())
    )
    assert cli("train", "p.csv", *CHEAP, "--group-column", "site", "--output", "m").code == 0


def test_evaluate_gives_what_run_gave_and_counts_unknown_classes_apart(cli, own_scenes):
    for number, path in enumerate(sorted(own_scenes.glob("*/*"))):
        folder = Path("data", "train" if number % 3 else "test", path.parent.name.title())
        folder.mkdir(parents=True, exist_ok=True)
        path.rename(folder / path.name)
    expected = cli("run", "data", *CHEAP, "--json").json
    cli("train", "data", *CHEAP, "--output", "m")
    save(Path("data/test/cave/1.png"), noise())
    found = cli("evaluate", "data", "--model", "m", "--json", "--report", "r.html").json
    assert found.pop("unknown_classes") == {"cave": 1}
    assert found["training_images"] == 0
    assert untimed(found | {"unknown_classes": {}, "training_images": None}) == untimed(expected)
    assert "featfw</span> <span>evaluate" in Path("r.html").read_text()
    assert "the model lacks: cave (1)" in cli("evaluate", "data/test").out
    Path("data/test/cave").rename(save(Path("other/x/1.png"), noise()).parent / "cave")
    assert "knows indoor and outdoor, and other has" in cli("evaluate", "other").error


def test_precision_recall_f1_and_reliability():
    random = np.random.default_rng(0)
    probabilities = random.dirichlet([0.5] * 3, 20_000)
    labels = (random.random((20_000, 1)) > probabilities.cumsum(axis=1)).sum(axis=1)
    scores = Scores(labels, probabilities)
    expected = precision_recall_fscore_support(labels, scores.predicted, average=None)[:3]
    assert np.allclose([scores.precisions, scores.per_class, scores.f1s], expected)
    assert all(abs(each["accuracy"] - each["probability"]) < 0.04 for each in scores.reliability)
    sharper = Scores(labels, probabilities**4 / (probabilities**4).sum(axis=1, keepdims=True))
    assert sharper.reliability[-1]["probability"] - sharper.reliability[-1]["accuracy"] > 0.1


def test_a_ranking_of_classifiers_as_markdown_and_latex(cli):
    for number in range(16):
        save(Path("data", ["a|b*", "R&D_50%"][number % 2], f"{number}.png"), noise(seed=number))
    words = "compare", "data", "--descriptors", "cld", "--classifiers", "knn,svm-linear:c=1"
    command = cli(*words, "--output", "t.md", "--json").json["train_command"]
    assert "--classifier" in shlex.split(command)
    cli(*words, "--output", "t.tex")
    markdown, latex = (Path(name).read_text().splitlines() for name in ("t.md", "t.tex"))
    assert markdown[0].endswith(r"| Recall of a\|b\* | Recall of R\&D\_50% |")
    assert len(markdown) == 4
    assert latex[2].startswith("Rank & Pipeline")
    assert latex[2].endswith(r"& Recall of a\textbar{}b{*} & Recall of R\&D\_50\% \\")
    assert "".join(latex).isascii()


def test_scaled_features_are_what_the_classifier_sees(cli, scenes):
    paths = sorted(scenes.glob("*/*"))
    cli("train", scenes, "--descriptors", "cld,ehd", "--fusion", "balanced", "--output", "m")
    cli("extract", scenes, "--model", "m", "--scaled", "--output", "a.npz")
    loaded, written = featfw.load("m"), np.load("a.npz")["features"]
    assert np.array_equal(loaded.transform(paths), written)
    assert written[:, :22].var(axis=0).sum() == pytest.approx(0.5, abs=0.01)
    scores = loaded.model_.classifiers[0].scores(written)
    assert np.allclose(
        loaded.model_.calibration.probabilities(scores), loaded.predict_proba(paths), atol=1e-4
    )


def test_a_preset_is_extracted_without_labels_and_never_learns_from_a_test_part(
    cli, scenes, tmp_path
):
    registry = tmp_path / "mine.toml"
    registry.write_text('[presets.mine]\ndescriptors = "cld,bof:words=4:stride=8"')
    paths = sorted(scenes.glob("*/*"))
    for number, path in enumerate(paths):
        (folder := Path("data", "train" if number < 30 else "test")).mkdir(
            parents=True, exist_ok=True
        )
        (folder / path.name).symlink_to(path)
    words = "extract", "data", "--preset", "mine", "--registry", registry, "--output", "a.npz"
    assert "--model" in cli(*words).err
    extractor = featfw.Extractor(preset="mine", registry=registry).fit(paths[:30])
    assert np.array_equal(np.load("a.npz")["features"][10:], extractor.transform(paths[:30]))
    cli(*words, "--scaled")
    assert np.allclose(np.load("a.npz")["features"][10:].mean(axis=0), 0, atol=1e-4)


class Pixel(featfw.Descriptor):
    """One pixel of noise, which says nothing of any label."""

    column: int = 0

    def names(self):
        return ["r", "g", "b"]

    def describe(self, image):
        return image.pixels[0, self.column]


def test_the_winner_of_many_is_tested_on_photos_that_did_not_choose_it(tmp_path):
    firsts, rivals = [], [Pixel(column=column) for column in range(16)]
    for draw in range(6):
        for number in range(40):
            save(tmp_path / "ab"[number % 2] / f"{number}.png", noise(16, 16, 40 * draw + number))
        options = {"classifier": "knn:k=1", "folds": 4, "copies": "bytes"}
        firsts.append(featfw.compare(tmp_path, descriptors=rivals, **options).rows[0])
    assert np.mean([first.cv_accuracy for first in firsts]) > 0.62
    assert np.mean([first.accuracy for first in firsts]) == pytest.approx(0.5, abs=0.08)
    assert {sum(first.fold_winners.values()) for first in firsts} == {4}


@pytest.mark.parametrize("from_folds", [False, True])
@pytest.mark.parametrize("sites", [2, 9, 30])
def test_sites_never_narrow_the_interval_of_copies_and_few_widen_it(sites, from_folds):
    """Every site is as accurate as the others, so their spread alone would show no doubt."""
    copies = np.arange(sites * 10).repeat(6)
    labels, answers = np.zeros(len(copies), int), np.eye(2)[(copies % 5 == 0).astype(int)]
    alone = Scores(labels, answers, copies, from_folds=from_folds)
    grouped = Scores(labels, answers, copies // 10, copies, from_folds)
    assert grouped.evidence < alone.evidence * (0.75 if sites < 10 else 1)


def test_sites_that_copies_join_are_named(cli, sites):
    shutil.copy("3-0-0.png", "7-0-0.png")
    outcome = cli("run", sites, *CHEAP, "--group-column", "site", "--folds", 3, "--json")
    assert outcome.json["joined_groups"] == [["s3", "s7"]]
    assert "Copies join the groups s3 and s7" in outcome.err


@pytest.mark.parametrize(
    ("words", "photos"),
    [
        (["data"], 18),
        (["t.csv"], 18),
        (["data", "--test", "more"], 24),
        (["t.csv", "--test", "more"], 24),
    ],
)
def test_folds_test_every_part(cli, words, photos):
    parts = [f"data/{part}/{label}" for part in ("train", "val", "test") for label in "ab"]
    fill(Path(), *parts, "more/a", "more/b")
    rows = (f"{path},{path.parts[2]},{path.parts[1]}" for path in Path("data").rglob("*.png"))
    Path("t.csv").write_text("\n".join(["path,label,split", *rows]))
    assert cli("run", *words, *CHEAP, "--folds", 3, "--json").json["n_test"] == photos


def test_evaluate_knows_the_photos_that_the_model_learned_from(cli, own_scenes):
    cli("train", own_scenes, *CHEAP, "--output", "m")
    words = "evaluate", own_scenes, "--model", "m"
    alone = cli(*words, "--json").json
    assert (alone["accuracy_kind"], alone["n_test"]) == ("training accuracy", 20)
    assert "Training accuracy" in cli(*words, "--report", "r.html").out
    assert "Training accuracy" in Path("r.html").read_text()

    first = min(own_scenes.glob("indoor/*"))
    digest = int.from_bytes(hashlib.sha256(first.read_bytes()).digest()[:8])
    assert digest in np.load("m")["training_digests"].tolist()
    first.rename(first.with_stem("renamed"))
    fill(own_scenes, "indoor/new", "outdoor/new")
    mixed = cli(*words, "--json").json
    assert (mixed["accuracy_kind"], mixed["n_test"]) == ("test accuracy", 6)
    assert mixed["training_images"] == 20
    assert "20 images that the model learned from" in cli(*words).out
