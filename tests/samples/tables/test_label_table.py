"""Label tables, as spreadsheets and people save them."""

import logging
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import featfw
from featfw.samples.source import DataSource
from helpers import noise, read_csv, save

ROWS = [(f"été 0{n}.jpg", ["forêt", "sea, calm"][n % 2]) for n in range(8)]
CLEAN = "path,label\n" + "".join(f'pics/{name},"{label}"\n' for name, label in ROWS)


@pytest.fixture(autouse=True)
def pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number, (name, _) in enumerate(ROWS):
        save(Path("set/pics", name), noise(seed=number))


def read(text, encoding="utf-8", name="set/labels.csv", **options):
    Path(name).write_bytes(text.encode(encoding))
    with DataSource(name, **options).opened(featfw.Runtime()) as samples:
        return samples


def pairs(samples):
    names = (Path(path).name for path in samples.sources)
    return [(name, samples.classes[n]) for name, n in zip(names, samples.labels, strict=True)]


def delimited(mark):
    return CLEAN.replace('"', "").replace(",", mark).replace(f"sea{mark}", "sea,")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        delimited(";").replace("\n", "\r\n"),
        delimited("\t"),
        "sep=;\n" + delimited(";"),
        "Survey, of 2024,\n,\n" + CLEAN.replace("\n", "\n,\n\n"),
        "Image\n" + CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("path,label", "File Name , CLASS"),
        CLEAN.replace("path,label", "image_id,Category").replace(".jpg", ""),
        CLEAN.replace("pics/", "pics\\").replace(".jpg", ".JPG"),
        CLEAN.replace('"\n', ' "\n').replace('07.jpg,"sea', '07.jpg,"Sea'),
        CLEAN.replace('07.jpg,"sea, ', '07.jpg,"sea,\N{NO-BREAK SPACE}'),
        CLEAN + CLEAN,
        "id," + CLEAN.replace("\npics", "\n7,pics"),
        CLEAN.replace("pics/", "set/pics/"),
        delimited("\t").replace("\n", '\t"\n').replace('label\t"', "label\tnotes (a, b, c)"),
        delimited("\t").replace("\n", '\t"Big" Sur\n'),
        delimited("\t")
        .replace("\n", '\t"two\nlines"\n')
        .replace('label\t"two\nlines"', "label\tx"),
        CLEAN.replace('"\n', '","One, two,\nthree, four"\n').replace("label", "label,notes"),
        pytest.param(
            CLEAN.replace("label", "label,notes").replace('"\n', f'",{"x" * 140_000}\n', 1),
            id="a long cell",
        ),
    ],
)
def test_every_way_of_saving_gives_the_same_samples(text, encoding):
    assert pairs(read(text, encoding)) == ROWS


def test_columns_and_the_folder_can_be_named():
    text = CLEAN.replace("path,label", "Foto,Art").replace("pics/", "")
    options = {"image_folder": "set/pics", "path_column": "foto", "label_column": "Art"}
    assert pairs(read(text, name="other.tsv", **options)) == ROWS


def test_a_number_may_have_lost_its_zeros():
    for number in range(4):
        save(Path(f"set/000{number}.png"), noise(seed=number))
    assert read("id,label\n0,a\n1,a\n2,b\n3,b").sources == [f"set/000{n}.png" for n in range(4)]


def test_missing_files_and_empty_labels_are_counted(caplog):
    caplog.set_level(logging.INFO, "featfw")
    samples = read(CLEAN.replace('01.jpg,"sea, calm"', "01.jpg,") + "pics/gone.jpg,forêt\n")
    assert pairs(samples) == ROWS[:1] + ROWS[2:]
    assert [Path(file.path).name for file in samples.left_out] == ["gone.jpg", ROWS[1][0]]
    assert "'pics/gone.jpg': row 10 of" in caplog.text
    assert "1 row of set/labels.csv without a label" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + f"pics/{ROWS[0][0]},desert\n", "Rows 2 and 10 .* 'forêt' and 'desert'"),
        (
            CLEAN.replace("pics/", "elsewhere/"),
            "8 cannot be found.* at /.*/set/elsewhere/.*--images",
        ),
        (CLEAN.replace("label", "note"), "columns are path and note. Name one with --label-column"),
        (CLEAN.replace("path", "thing"), "columns are thing and label. .* --path-column"),
        (
            CLEAN.replace("\n", ",x\n").replace("label,x", "label,class"),
            "label and class could each",
        ),
        (CLEAN.replace('"', ""), "Row 3 .* more cells"),
        (CLEAN + 'pics/a.jpg,"open\npics/b.jpg,sea\n', "Row 10 .* Check its quotes"),
        (CLEAN.replace("\n", ",x\n").replace("label,x", "label,split"), "Row 2 .* 'x' under split"),
        (
            CLEAN.replace('"', "").replace("sea,", "").replace("\n", ',"\n').replace('l,"', "l,x"),
            "Row 2 .* runs on over the next rows",
        ),
        (CLEAN.replace("\n", ",x\n").replace("label,x", "label,label"), "Rename one"),
        (CLEAN.replace("forêt", "forêt;clear"), "Row 2 .* a photo has one label"),
        (CLEAN.replace("forêt", "sea"), "Row 3 .* a photo has one label"),
        (CLEAN.replace("forêt", "['a', 'b']"), "Row 2 .* a photo has one label"),
        ("path,label\n", "no rows"),
        ("\n\n", "is empty"),
        ("PK\3\4", "workbook. Save it as CSV"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(text, message):
    with pytest.raises(featfw.UsageError, match=message):
        read(text)


def test_a_workbook_and_a_name_that_fits_two_files_are_refused():
    with pytest.raises(featfw.UsageError, match="Save it as CSV"):
        read(CLEAN, name="set/labels.xlsx")
    save(Path("set/pics/été 00.png"), noise())
    with pytest.raises(featfw.UsageError, match=r"could be .*été 00\.jpg and .*été 00\.png"):
        read(CLEAN.replace(".jpg", ""))


@pytest.mark.parametrize(("last", "tested", "rows"), [("Test", 2, 6), ("val", 4, 8)])
def test_a_split_column_gives_the_parts(last, tested, rows):
    parts = ["split", *["train"] * 4, "valid", "valid", last, last]
    samples = read("\n".join(map(",".join, zip(CLEAN.splitlines(), parts, strict=True))))
    assert (samples.tested.sum(), len(samples)) == (tested, rows)


def test_a_table_and_a_folder_can_be_tested_on_each_other(cli, scenes):
    rows = [f"{path},{path.parent.name.upper()}" for path in sorted(scenes.glob("*/*"))[::2]]
    Path("half.csv").write_text("\n".join(["path,label", *rows]))
    result = cli("run", "half.csv", "--test", scenes, "--descriptors", "cld", "--json").json
    assert (result["n_train"], result["n_test"], len(result["duplicates"])) == (20, 20, 20)
    assert (
        "Every test image" in cli("run", scenes, "--test", "half.csv", "--descriptors", "cld").error
    )


def test_what_predict_wrote_is_a_table_and_extract_takes_one(cli):
    save(Path("=odd.jpg"), noise(seed=20))
    Path("set/pics/bad.jpg").write_text("damaged")
    Path("out").mkdir()
    cli("predict", "set/pics", "=odd.jpg", "--output", "out/labels.csv")
    predicted = read_csv(Path("out/labels.csv").read_text("utf-8-sig"))
    assert cli("extract", "out/labels.csv", "--descriptors", "cld", "--output", "a.npz").code == 0
    with np.load("a.npz") as stored:
        assert stored["labels"].tolist() == [row["label"] for row in predicted if row["label"]]
    assert (
        "Will not write over"
        in cli(
            "extract", "out/labels.csv", "--descriptors", "cld", "--output", "out/labels.csv"
        ).error
    )


def numbered(folder="photos", count=12):
    """Save photos named 1.png, 2.png and so on, and return their names and labels."""
    rows = [(f"{number}.png", "ab"[number % 2]) for number in range(1, count + 1)]
    for seed, (name, _) in enumerate(rows):
        save(Path(folder, name), noise(8, 8, seed))
    return rows


def lines(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


@pytest.mark.parametrize("heading", ["image", "url"])
@pytest.mark.parametrize("place", ["/data/local-files/?d=photos/{}", "C:\\old\\{}", "/x/{}?s=2"])
@pytest.mark.parametrize("folder", ["photos", "."])
def test_row_numbers_beside_paths_are_no_photos(heading, place, folder):
    rows = sorted(numbered())
    cells = ((label, n, place.format(name)) for n, (name, label) in enumerate(rows, 1))
    text = lines(f"label,id,{heading}", cells)
    with pytest.raises(featfw.UsageError, match=r"could each hold the photos.*--path-column"):
        read(text, image_folder=folder)
    assert pairs(read(text, image_folder=folder, path_column=heading)) == rows


def test_columns_that_agree_on_the_photo_are_no_doubt():
    rows = numbered("set/a")
    numbered("set/b")
    text = lines("file,path,label", ((name, f"a/{name}", label) for name, label in rows))
    assert read(text, image_folder="set").sources == [f"set/a/{name}" for name, _ in rows]


def test_bare_names_are_found_in_several_folders():
    rows = numbered("all/part 1")
    Path("all/part 2").mkdir()
    for name, _ in rows[::2]:
        Path("all/part 1", name).rename(Path("all/part 2", name))
    assert pairs(read(lines("id,label", rows), image_folder="all")) == rows


@pytest.mark.parametrize("start", ["", "/old/disk/"])
def test_a_lost_photo_is_not_its_namesake_in_another_folder(start):
    rows = numbered("all/cat")
    numbered("all/dog")
    Path("all/cat/1.png").unlink()
    text = lines("path,label", ((f"{start}cat/{name}", label) for name, label in rows))
    assert read(text, image_folder="all").sources == [f"all/cat/{name}" for name, _ in rows[1:]]


def test_a_path_that_is_both_beside_the_table_and_here_is_a_doubt():
    text = lines("path,label", numbered("set"))
    numbered(".")
    with pytest.raises(featfw.UsageError, match=r"--images set or --images \.\.$"):
        read(text)
    assert read(text, image_folder="set").sources[0] == "set/1.png"
    assert read(text, image_folder=".").sources[0] == "1.png"


@pytest.mark.parametrize(
    "words",
    [
        ["predict", "photos", "--output"],
        ["extract", "photos", "--descriptors", "cld", "--output"],
        ["run", "photos", "--descriptors", "cld", "--classifier", "knn", "--predictions"],
        ["similar", "photos", "--in", "photos", "--descriptors", "cld", "--output"],
    ],
)
def test_a_written_table_leads_to_the_same_photos_from_anywhere(cli, monkeypatch, words):
    for seed in range(8):
        save(Path("photos", "ab"[seed % 2], f"{seed}.png"), noise(8, 8, seed))
    shutil.copytree("photos", "new/photos")
    monkeypatch.chdir("new")
    assert cli(*words, "../labels.csv").code == 0
    monkeypatch.chdir("..")
    assert cli("extract", "labels.csv", "--descriptors", "cld", "--output", "a.npz").code == 0
    assert {Path(path).parents[2] for path in np.load("a.npz")["paths"]} == {Path.cwd() / "new"}


@pytest.mark.parametrize("mark", ["NA", "#N/A", "NULL", "nan", "<NA>", "#REF!", "\\N"])
def test_a_mark_for_no_value_is_no_class(mark):
    samples = read(CLEAN.replace('00.jpg,"forêt"', f"00.jpg,{mark}"))
    assert (pairs(samples), len(samples.left_out)) == (ROWS[1:], 1)


def test_whole_numbers_are_the_same_with_a_decimal_point():
    rows = numbered("set", 4)
    samples = read("id,label,site\n1.0,1,7\n2.0,1.0,7.0\n3,None,8\n4,0.0,9", group_column="site")
    assert pairs(samples) == list(zip(dict(rows), ["1", "1", "None", "0"], strict=True))
    assert samples.groups.tolist() == [0, 0, 2, 3]


def test_an_assumed_encoding_is_said_and_a_cut_file_is_one_line(caplog):
    read(lines("path,label", ((name, f"лес{label}") for name, label in numbered("set"))), "cp1251")
    assert "is in windows-1252" in caplog.text
    Path("cut.csv").write_bytes(CLEAN.encode("utf-16")[:-1])
    with pytest.raises(featfw.UsageError, match="cut short"):
        featfw.run("cut.csv")


@pytest.mark.parametrize(
    ("heading", "trains", "tests"),
    [
        ("is_valid", "False", "True"),
        ("is_training_image", 1, 0),
        ("set", "Train", "test"),
        ("subset", "training", "validation"),
        ("Usage", "train", "val"),
    ],
)
def test_a_split_is_known_under_any_heading(heading, trains, tests):
    rows = [(*row, tests if n > 8 else trains) for n, row in enumerate(numbered("set"))]
    assert read(lines(f"path,label,{heading}", rows)).tested.tolist() == [False] * 9 + [True] * 3


def test_other_words_are_no_split_and_two_splits_are_a_doubt():
    rows = numbered("set")
    assert not read(lines("path,label,set,by", ((*r, "coco", "test") for r in rows))).tested.any()
    both = [(*row, *["train", "test"][:: (-1) ** n]) for n, row in enumerate(rows)]
    with pytest.raises(featfw.UsageError, match="different splits"):
        read(lines("path,label,old,new", both))


@pytest.mark.parametrize(
    ("name", "header", "row", "message"),
    [
        ("a.csv", "file,a,b", "{0},1,0", "one-hot.* Add a column headed label"),
        ("a.csv", "", "{0},{1}", "no header.* path,label"),
        ("a.txt", "", "{0} {1}", "only one column.* path,label"),
        ("a.jsonl", "", '{{"file": "{0}", "label": "{1}"}}', "JSON Lines.* CSV.* path,label"),
    ],
)
def test_another_layout_is_named_and_its_remedy_works(name, header, row, message):
    rows = numbered(".")
    with pytest.raises(featfw.UsageError, match=message):
        read("\n".join([header, *(row.format(*each) for each in rows)]), name=name)
    mended = lines("path,label", rows)
    if header:
        mended = lines(f"{header},label", ((row.format(*each), each[1]) for each in rows))
    assert pairs(read(mended, name="a.csv")) == rows


@pytest.mark.parametrize("folder", ["flat", "flat/train"])
def test_a_folder_that_holds_its_table_points_to_it(cli, folder):
    rows = numbered(folder)
    Path(folder, "metadata.csv").write_text(lines("file_name,label", rows))
    words = "--descriptors", "cld", "--classifier", "knn", "--json"
    assert f"in {folder}/metadata.csv, give that table" in cli("run", "flat", *words).error
    assert cli("run", f"{folder}/metadata.csv", *words).json["classes"] == ["a", "b"]


@pytest.mark.parametrize("blank", ["", "NA"])
def test_groups_on_only_the_first_rows_of_blocks_are_refused(blank):
    rows = [(*row, blank if n % 3 else f"site {n}") for n, row in enumerate(numbered("set"))]
    with pytest.raises(featfw.UsageError, match=r"8 are without a group.*Merged cells"):
        read(lines("path,label,site", rows), group_column="site")
    filled = [(name, label, f"site {n // 3}") for n, (name, label, _) in enumerate(rows)]
    assert len(set(read(lines("path,label,site", filled), group_column="site").groups)) == 4


@pytest.mark.slow
def test_unused_columns_are_not_kept():
    header = ",".join(["path", "label", *(f"a{n}" for n in range(1000))])
    text = lines(header, ((*row, *["0.5"] * 1000) for row in numbered("set") * 150))
    read(CLEAN)  # The imports are not measured.
    tracemalloc.start()
    samples = read(text)
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(samples) == 12
    assert (kept < len(text) / 10, peak < 5 * len(text)) == (True, True)


def test_predictions_carry_the_other_columns_and_stay_a_table(cli):
    rows = [(*row, f"-{n}.5", "=1+1", "old", "x") for n, row in enumerate(numbered("."))]
    Path("t.csv").write_text(lines("file,kind,longitude,note,label,category", rows))
    words = "--descriptors", "cld", "--classifier", "knn", "--folds", 3
    cli("run", "t.csv", *words, "--label-column", "kind", "--predictions", "p.csv")
    assert cli("run", "p.csv", *words, "--predictions", "q.csv").code == 0
    for table in ("p.csv", "q.csv"):
        written = read_csv(Path(table).read_text())
        headings = "path", "label", "longitude", "note", "label (5)", "category"
        assert len(written[0]) == len(headings) + 4
        found = {tuple(row[heading] for heading in headings) for row in written}
        assert found == {(*row[:3], "'=1+1", *row[4:]) for row in rows}
