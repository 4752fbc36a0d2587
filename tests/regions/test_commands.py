"""Regions through every command, the cache, other processes and the estimators."""

import base64
import io
import json
import re
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.model_selection import GroupKFold, cross_val_score

import featfw
from featfw.features import back_ends
from featfw.images import opening
from helpers import noise, read_csv, save
from region_pictures import cell_fields, two_objects

pytestmark = pytest.mark.slow

PLACE = ["path", "region", "x", "y", "width", "height"]
QUICK = "--descriptors", "color-moments"


@pytest.fixture
def cells(tmp_path):
    return cell_fields(tmp_path)


def expected_features(cells, descriptors="color-moments"):
    masks = (np.asarray(Image.open(cells / "masks" / f"{n}_mask.png")) for n in range(8))
    found = (
        featfw.describe_regions(cells / "images" / f"{n}.png", mask, descriptors)
        for n, mask in enumerate(masks)
    )
    return np.vstack([each.features for each in found])


def test_every_format_gives_each_region_its_place(cli, cells):
    for ending in ("csv", "parquet", "npz", "arff", "libsvm"):
        outcome = cli("extract", "images", "--masks", "masks", *QUICK, "--output", f"f.{ending}")
        assert "48 regions × 9 values" in outcome.out
    table, arrays = pd.read_parquet(cells / "f.parquet"), np.load(cells / "f.npz")
    legend = json.loads((cells / "f.libsvm.json").read_text())
    assert list(table.columns[:6]) == PLACE
    assert np.array_equal(table.iloc[:, 6:], expected_features(cells))
    assert np.array_equal(arrays["features"], table.iloc[:, 6:])
    pd.testing.assert_frame_equal(pd.read_csv(cells / "f.csv"), table, check_dtype=False)
    for name in PLACE[1:]:
        assert arrays[name].tolist() == legend[name] == table[name].tolist()
    assert "% images/7.png region=6 x=" in (cells / "f.arff").read_text()


def test_a_picture_is_decoded_once_and_the_cache_follows_its_mask(cli, cells, monkeypatch):
    decoded, decode = [], opening.decode
    monkeypatch.setattr(opening, "decode", lambda c, n: decoded.append(c) or decode(c, n))

    def extract():
        decoded.clear()
        cli("extract", "images", "--masks", "masks", *QUICK, "--output", "f.npz")
        return len(decoded), np.load(cells / "f.npz")["features"]

    assert (extract()[0], extract()[0]) == (8, 0)
    labels = np.array(Image.open(cells / "masks" / "3_mask.png"))
    labels[16, 16] = 0  # Its box stays as it was.
    save(cells / "masks" / "3_mask.png", labels)
    count, features = extract()
    assert count == 1
    assert np.array_equal(features, expected_features(cells))


def test_processes_and_a_cluster_give_the_same_values(cells, monkeypatch):
    from distributed import LocalCluster

    def extract(images, **runtime):
        output, runtime = cells / "f.npz", featfw.Runtime(jobs=2, **runtime)
        featfw.extract(images, "csd", tiles="24/8", output=output, runtime=runtime)
        return np.load(output)["features"]

    expected = extract(cells / "images")
    in_memory = [np.asarray(Image.open(cells / "images" / f"{n}.png")) for n in range(8)]
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for images in (cells / "images", in_memory):
            assert np.array_equal(extract(images, scheduler=cluster.scheduler_address), expected)
    monkeypatch.setattr(back_ends, "_LEAST_PHOTOS", 1)
    monkeypatch.setattr(back_ends, "_LEAST_PROCESSES", 1)
    monkeypatch.setattr(opening, "decode", None)  # Only workers can decode now.
    assert np.array_equal(extract(cells / "images"), expected)


def pictures_on(page):
    jpegs = re.findall(r"image/jpeg;base64,([^\"]+)", page.read_text())
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(each)))) for each in jpegs]


def test_from_boxes_to_a_tested_model(cli, cells):
    boxes = "--boxes", "boxes.csv"
    result = cli("run", "images", *boxes, *QUICK, "--predictions", "p.csv", "--json").json
    tested = read_csv((cells / "p.csv").read_text())
    assert (result["accuracy"], result["classes"]) == (1, ["blue", "red"])
    assert list(tested[0])[:7] == [*PLACE, "label"]
    assert len(tested) == 6 * result["n_test_groups"] == result["n_test"]
    assert (
        "--boxes boxes.csv"
        in cli("compare", "images", *boxes, *QUICK, "--json").json["train_command"]
    )

    assert "48 regions" in cli("train", "images", *boxes, *QUICK, "--output", "m").out
    cell_fields(cells / "new", 3, seed=1)
    new = "new/images", "--boxes", "new/boxes.csv", "--model", "m"
    assert cli("evaluate", *new, "--json").json["accuracy"] == 1
    labels = [row["label"] for row in read_csv((cells / "new/boxes.csv").read_text())]
    assert [row["label"] for row in read_csv(cli("predict", *new).out)] == labels
    assert cli("run", "images", *boxes, *QUICK, "--test", "images").error.count("copy of") == 1
    assert cli("inspect", *new, "--output", "i.html").code == 0
    assert "region 6" in (cells / "i.html").read_text()

    for command in (["predict"], ["evaluate"], ["inspect", "--output", "i.html"]):
        assert (
            "(--boxes PATH), and is given none" in cli(*command, "new/images", "--model", "m").error
        )
    save(cells / "crop.png", Image.open(cells / "new/images/0.png").crop((0, 0, 32, 32)))
    (row,) = read_csv(cli("predict", "crop.png", "--model", "m", "--segmenter", "whole").out)
    assert row["label"] == labels[0]

    cli("predict", "new/images/0.png", "--model", "m", "--tiles", "32", "--report", "p.html")
    red, _, blue = pictures_on(cells / "p.html")[0].transpose(2, 0, 1).astype(int)
    # Beside the cells the ground is grey, so it shows each class's colour: orange, and then blue.
    assert labels[:2] == ["blue", "red"]
    assert (red - blue)[20:60, 20:60].mean() > 50 > -50 > (red - blue)[20:60, 360:400].mean()


def test_tiles_of_pictures_with_random_labels_score_chance(tmp_path):
    """Each picture has its own tint, so one tile in training would give away all its others."""
    random = np.random.default_rng(0)
    for number in range(80):
        pixels = noise(48, 48, number) // 8 + random.integers(0, 220, 3, np.uint8)
        save(tmp_path / "ab"[number % 2] / f"{number}.png", pixels)
    parts = {"descriptors": "color-moments", "scaler": "none", "classifier": "knn"}
    result = featfw.run(tmp_path, featfw.Pipeline.choose(**parts), tiles=16, folds=4)
    low, high = result.test.interval
    assert low < 0.5 < high
    assert high - low > 0.15  # The interval counts pictures, and not tiles.

    tiles = featfw.find_regions(tmp_path, tiles=16)
    crops = [
        np.asarray(Image.open(tile.name))[y : y + 16, x : x + 16]
        for tile in tiles
        for _, x, y, _, _ in [tile.box]
    ]
    leaky = featfw.ImageClassifier(**parts, copies="bytes")
    labels = [tile.label for tile in tiles]
    assert leaky.fit(crops[::2], labels[::2]).score(crops[1::2], labels[1::2]) > 0.85


def test_the_regions_of_a_copy_stay_with_those_of_its_original(scenes, tmp_path):
    shutil.copytree(scenes, tmp_path / "data")
    for path in sorted((tmp_path / "data").glob("*/*")):
        Image.open(path).reduce(2).save(path.with_name(f"{path.stem}-copy.png"))
    pipeline = featfw.Pipeline.choose(descriptors="color-moments", classifier="knn")
    tested = set(featfw.run(tmp_path / "data", pipeline, tiles="64/100").setting.test_paths)
    originals = {path.rpartition(".")[0].removesuffix("-copy") for path in tested}
    assert len(tested) == 2 * len(originals)


def test_the_estimators_take_regions(cells):
    regions = featfw.find_regions(cells / "images", boxes=cells / "boxes.csv")
    labels, paths = zip(*((region.label, region.name) for region in regions), strict=True)
    classifier = featfw.ImageClassifier(descriptors="bof:words=4,color-moments", classifier="knn")
    assert cross_val_score(classifier, regions, labels, groups=paths, cv=GroupKFold(2)).min() > 0.9
    classifier.fit(regions, labels).save(cells / "m")
    with pytest.raises(featfw.UsageError, match="learned from regions"):
        featfw.load(cells / "m").predict([noise()])
    assert classifier.predict(regions[:2]).tolist() == list(labels[:2])
    assert len(classifier.familiarity(regions[2:4])) == 2


def test_one_region_has_the_same_values_however_it_is_given():
    picture, labels = noise(40, 60), two_objects()
    frame = featfw.describe_regions(picture, labels, "cld,haralick").to_frame()
    assert frame.iloc[1, :5].to_dict() == dict(zip(PLACE[1:], (7, 30, 25, 20, 10), strict=True))
    assert np.array_equal(
        frame.iloc[0, 5:], featfw.describe(picture, "cld,haralick", mask=labels == 3)
    )
    assert np.array_equal(frame.iloc[1, 5:], featfw.describe(picture[25:35, 30:50], "cld,haralick"))
    assert featfw.describe_regions(picture, 0 * labels, "cld").features.shape == (0, 22)
    for wrong in (labels, labels[1:] > 0, labels > 9):
        with pytest.raises(featfw.UsageError, match="mask"):
            featfw.describe(picture, "cld", mask=wrong)
    with pytest.raises(featfw.UsageError, match="masked array"):
        featfw.describe(np.ma.masked_equal(labels, 0), "cld")


class Sizes(featfw.Descriptor):
    side: float = featfw.param(0.0, "The shorter side that it needs.")

    @property
    def least_side(self):
        return self.side if self.side < 9999 else np.inf

    def names(self):
        return ["width", "height"]

    def describe(self, image):
        return image.pixels.shape[1::-1]


def test_each_descriptor_gets_the_size_that_it_declares(tmp_path):
    picture = noise(600, 1200)
    extractor = featfw.Extractor([Sizes(), Sizes(side=300), Sizes(side=9999)])
    for image in (picture, save(tmp_path / "a.jpg", picture)):
        assert extractor.transform([image]).tolist() == [[256, 128, 600, 300, 1200, 600]]
    tile = featfw.find_regions(picture, tiles=512)[:1]
    assert extractor.transform(tile).tolist() == [[256, 256, 300, 300, 512, 512]]
