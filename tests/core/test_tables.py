"""Label tables, as spreadsheets and people save them."""

import logging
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
        CLEAN + CLEAN,
        "id," + CLEAN.replace("\npics", "\n7,pics"),
        CLEAN.replace("pics/", "set/pics/"),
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
    with pytest.raises(featfw.UsageError, match=r"could be été 00\.jpg and été 00\.png"):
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
