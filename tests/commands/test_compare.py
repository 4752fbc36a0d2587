import shlex

import pytest

from featfw.samples.demo import draw_demo
from helpers import read_csv, untimed, write_registry


@pytest.mark.slow
def test_each_row_equals_run_and_the_ranking_is_by_cross_validation(cli, scenes):
    shared = scenes, "--seed", 3, "--blur", 2, "--json"
    options = "--descriptors", "cld,ehd,bof:words=8", "--combinations", "--scalers", "minmax,zscore"
    rows = cli("compare", *shared, *options).json["rows"]
    assert len(rows) == 14
    assert rows == sorted(rows, key=lambda row: -row["cv_accuracy"])
    assert rows[0]["ties_with_best"]
    for row in rows:
        specs = row["pipeline"]
        pipeline = "--descriptors", ",".join(specs["descriptors"]), "--scaler", specs["scalers"][0]
        assert untimed(row) == untimed(cli("run", *shared, *pipeline, "--no-cache").json)


def test_presets_are_rows_and_the_last_line_trains_the_winner(cli, scenes):
    options = "compare", scenes, "--presets", "paper-mpeg7-fast,baseline-lbp", "--seed", 2
    best = cli(*options, "--json").json["rows"][0]
    command = shlex.split(cli(*options).out.splitlines()[-1])
    assert command[:5] == ["featfw", "train", str(scenes), "--preset", best["pipeline"]["preset"]]
    assert "Wrote model.featfw" in cli(*command[1:]).out


@pytest.mark.slow
def test_a_descriptor_is_extracted_once_and_a_useless_one_is_told_from_the_best(cli, tmp_path):
    scenes = tmp_path / "scenes"
    draw_demo(scenes, seed=1, images_per_class=80)  # Fewer are too few for the paired test.
    registry = write_registry(tmp_path, "open('calls', 'a').write('x'); return [0]")
    options = "--descriptors", "mine,csd,ehd", "--combinations", "--registry", registry
    rows = cli("compare", scenes, *options, "--no-cache", "--json").json["rows"]
    timed = 4 * 16  # Each of the four rows with it times a few images.
    assert 160 < len((tmp_path / "calls").read_text()) <= 160 + timed
    assert rows[-1]["pipeline"]["descriptors"] == ["mine"]
    assert rows[-1]["cv_accuracy"] == pytest.approx(0.5, abs=0.02)
    assert rows[-1]["p_value"] < 0.05
    assert not rows[-1]["ties_with_best"]
    # A constant adds nothing, so the best row's twin, with or without it, must tie.
    twin = set(rows[0]["pipeline"]["descriptors"]) ^ {"mine"}
    assert [r["ties_with_best"] for r in rows if set(r["pipeline"]["descriptors"]) == twin] == [
        True
    ]


def test_csv_has_the_same_figures_as_json(cli, scenes, tmp_path):
    options = "compare", scenes, "--descriptors", "cld,ehd"
    rows = cli(*options, "--json", "--output", "table.csv").json["rows"]
    for text in (cli(*options, "--csv").out, (tmp_path / "table.csv").read_text()):
        for line, row in zip(read_csv(text), rows, strict=True):
            assert [line["pipeline"]] == row["pipeline"]["descriptors"]
            assert float(line["accuracy"]) == pytest.approx(row["accuracy"], abs=1e-6)


def test_too_many_subsets_are_refused_before_the_data_is_read(cli):
    many = ",".join(f"cld:y={count}" for count in range(1, 41))
    outcome = cli("compare", "missing", "--descriptors", many, "--combinations")
    assert f"{2**40 - 1:,} subsets" in outcome.error
