"""`compare --task search`, and re-ranking."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn.metrics import average_precision_score

import featfw
from featfw.evaluation.retrieval import query_figures
from featfw.search.similar.diffusion import reranked
from helpers import noise, read_csv, save


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), max_size=40))
def test_average_precision_is_that_of_scikit_learn_also_with_ties(photos):
    distances, is_relevant = map(np.array, zip(*photos, (5, True), strict=True))
    expected = average_precision_score(is_relevant, -distances)
    assert query_figures(distances, is_relevant, 40)[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("ranks", "most", "expected"),
    [
        ([1, 2, 3], 3, (0.3, 0, 1)),
        ([20, 21, 22], 3, (0, 1, 1 / 4)),
        # The window is min(4 · 4, 2 · 5) = 10, so rank 30 counts 12.5, and the mean rank is 6.625.
        ([1, 4, 9, 30], 5, (0.3, (6.625 - 2.5) / (12.5 - 2.5), 4 / 5)),
        # The window is min(4 · 2, 2 · 50) = 8. With the query itself, rank 6 is the seventh of six.
        ([5, 6], 50, (0.2, (5.5 - 1.5) / (10 - 1.5), 2 / 3)),
    ],
)
def test_worked_examples_of_precision_at_10_anmrr_and_bullseye(ranks, most, expected):
    places = np.arange(1, 51)
    assert query_figures(places, np.isin(places, ranks), most)[1:4] == pytest.approx(expected)


@pytest.mark.parametrize("rerank", [False, True])
def test_the_scores_are_those_of_what_similar_finds(scenes, rerank):
    options = {"descriptors": "cld", "rerank": rerank}
    (row,) = featfw.compare(scenes, task="search", copies="bytes", **options).rows
    precisions = [
        average_precision_score(
            [("indoor" in match.path) == ("indoor" in query) for match in matches],
            [-match.distance for match in matches],
        )
        for query, matches, _ in featfw.similar(scenes, within=scenes, top=99, **options).searches
    ]
    # In `similar` the query's own file is in the graph too.
    assert row.scores["map"] == pytest.approx(np.mean(precisions), abs=0.03 if rerank else 1e-6)
    low, high = row.scores.interval("map")
    assert low < row.scores["map"] < high


def test_copies_are_no_hits(cli, scenes, tmp_path):
    for number, path in enumerate(sorted(scenes.glob("*/*"))[::2]):
        picture = Image.open(path)
        save(tmp_path / "data" / "ab"[number % 2] / f"{number}.png", picture)
        save(tmp_path / "data" / "ab"[number % 2] / f"{number}.jpg", picture)
    command = "compare", "data", "--task", "search", "--descriptors", "cld", "--json"
    (honest,), (flattered,) = (
        cli(*command, *more).json["rows"] for more in ([], ["--copies", "bytes"])
    )
    assert (
        honest["precision_recall"]["precision"][0]
        < 0.9
        < flattered["precision_recall"]["precision"][0]
    )


def test_diffusion_follows_a_chain_of_neighbours():
    """Two parallel lines are nearer to each other than each one's ends are."""
    points = np.array([[x, y] for y in (0, 16) for x in range(60)], float)
    pairs = np.linalg.norm(points[:, None] - points, axis=2)
    distances = np.linalg.norm(points - [-1, 0], axis=1)
    distances[5] = np.inf
    new = reranked(distances, lambda rows: pairs[np.ix_(rows, rows)])
    assert (np.argsort(distances)[:30] < 60).sum() < 26 < (np.argsort(new)[:30] < 60).sum()
    assert np.isinf(new).nonzero()[0].tolist() == [5]


@pytest.mark.slow
def test_one_command_gives_a_whole_evaluation(cli, scenes, tmp_path):
    command = "compare", scenes, "--task", "search", "--descriptors", "bof:words=3|9:stride=8,cld"
    command += "--degrade", "gaussian-noise:sigma=0|200,rotate:degrees=90"
    rows = cli(*command, "--json", "--report", "r.html", "--output", "t.csv").json["rows"]
    assert [row["map"] for row in rows] == sorted((row["map"] for row in rows), reverse=True)
    for row in rows:
        clean, _, turned = row["degradations"]
        assert (clean["map"], turned["spec"]) == (row["map"], "rotate:degrees=90")
    assert rows[0]["degradations"][1]["map"] < rows[0]["map"]
    assert float(read_csv((tmp_path / "t.csv").read_text())[0]["anmrr"]) == pytest.approx(
        rows[0]["anmrr"], abs=1e-6
    )
    page = (tmp_path / "r.html").read_text()
    assert page.count("<svg") == 5
    assert page.count("Query: ") == 8
    for wrong in (["--folds", "3"], ["--classifier", "knn"], ["--columns", "auc"]):
        assert wrong[0][2:-1] in cli(*command, *wrong).error
    assert "--task search" in cli("compare", scenes, "--rerank").error


class MeanSeen(featfw.Descriptor):
    mean: featfw.Array = featfw.learned()

    def names(self):
        return ["excess"]

    def learn(self, images, seed):
        self.mean = np.mean([image.grey.mean() for image in images])
        LEARNED.append(self.mean)

    def describe(self, image):
        return [image.grey.mean() - self.mean]


LEARNED = []


def test_a_library_teaches_its_descriptors_and_again_only_once_it_has_doubled(tmp_path):
    for count, lessons in ((20, 1), (31, 1), (32, 2)):
        for number in range(len(list(tmp_path.iterdir())), count):
            save(tmp_path / f"{number}.png", noise(8, 8, number) // 16)
        featfw.Library(tmp_path, descriptors=MeanSeen())
        assert len(LEARNED) == lessons
    assert pytest.approx([7.5, 7.5], abs=0.5) == LEARNED
