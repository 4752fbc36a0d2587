"""COCO, Pascal VOC, YOLO and tables, sound and damaged."""

import json
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from faster_coco_eval import mask as coco_mask
from hypothesis import given
from hypothesis import strategies as st

import featfw
from featfw.images.regions import Regions
from helpers import noise
from region_pictures import boxes_of, pictures, two_objects

BOXES = [("cat", 3, 4, 19, 13), ("dog", 30, 25, 20, 10)]


def voc(boxes, size=(60, 40)):
    objects = "".join(
        f"<object><name>{name}</name><bndbox><xmin>{x + 1}</xmin><ymin>{y + 1}</ymin>"
        f"<xmax>{x + width}</xmax><ymax>{y + height}</ymax></bndbox></object>"
        for name, x, y, width, height in boxes
    )
    stated = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return f"<annotation><filename>stale.jpg</filename>{stated}{objects}</annotation>"


def coco(boxes, **more):
    return json.dumps(
        {
            "images": [{"id": 9, "file_name": "C:\\old\\a.jpg", "width": 60, "height": 40}],
            "categories": [{"id": 5, "name": "cat"}, {"id": 6, "name": "dog"}],
            "annotations": [
                {"id": n, "image_id": 9, "category_id": 5 + (name == "dog"), "bbox": box, **more}
                for n, (name, *box) in enumerate(boxes, 1)
            ],
        }
    )


def yolo(boxes):
    return "\n".join(
        "{:d} {:.6f} {:.6f} {:.6f} {:.6f}".format(
            name == "dog", *np.divide([x + w / 2, y + h / 2, w, h], [60, 40] * 2)
        )
        for name, x, y, w, h in boxes
    )


def by_size(boxes):
    return "path,label,x,y,width,height\n" + "".join(
        "a.jpg,{},{},{},{},{}\n".format(*b) for b in boxes
    )


def by_corners(boxes):
    rows = (f"a.jpg;60;40;{name};{x};{y};{x + w};{y + h}" for name, x, y, w, h in boxes)
    return "\r\n".join(["filename;width;height;class;xmin;ymin;xmax;ymax", *rows])


FORMATS = {"a.xml": voc, "all.json": coco, "a.txt": yolo, "a.csv": by_size, "b.csv": by_corners}


def read(root, name, text, encoding="utf-8"):
    """Return the regions that a file with this text gives a picture of 40×60."""
    pictures(root / "images", "a.jpg")
    (root / "labels").mkdir(exist_ok=True)
    (root / "labels" / name).write_text(text, encoding, "replace")
    (root / "data.yaml").write_text("names:\n  0: cat\n  1: dog\n")
    place = root / "labels" / ("" if name.endswith(("xml", "txt")) else name)
    return featfw.find_regions(root / "images", boxes=place)


def facts(regions):
    return [(region.label, *region.box[1:]) for region in regions]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_regions(tmp_path, name, encoding):
    assert facts(read(tmp_path, name, FORMATS[name](BOXES), encoding)) == BOXES


@pytest.mark.parametrize("name", FORMATS)
@given(st.lists(st.tuples(*[st.integers(-20, 55)] * 2, *[st.integers(2, 50)] * 2), max_size=4))
def test_boxes_are_clipped_and_those_without_area_are_skipped(name, boxes):
    boxes, expected = [BOXES[0], *(("dog", *box) for box in boxes)], []
    for label, x, y, width, height in boxes:
        left, top, right, bottom = max(x, 0), max(y, 0), min(x + width, 60), min(y + height, 40)
        if left < right and top < bottom:
            expected.append((label, left, top, right - left, bottom - top))
    with tempfile.TemporaryDirectory() as folder:
        assert facts(read(Path(folder), name, FORMATS[name](boxes))) == expected


def test_skipped_boxes_are_counted(tmp_path, caplog):
    read(tmp_path, "a.csv", by_size([*BOXES, ("cat", 5, 5, 0, 9), ("cat", 99, 5, 4, 4)]))
    assert "no area within their picture were skipped (2 times" in caplog.text


def painted(region):
    mask, (_, x, y, width, height) = np.zeros((40, 60), bool), region.box
    mask[y : y + height, x : x + width] = Regions.unpacked(region.picture.packed).mask(region.index)
    return mask


def test_polygons_and_run_lengths_are_masks(tmp_path):
    polygons = [[5.5, 4, 30, 8.25, 12, 30], [50, 30, 70, 30, 70, 45, 50, 38]]
    packed = coco_mask.merge(coco_mask.frPyObjects(polygons, 40, 60))
    expected = coco_mask.decode(packed)
    edges = np.flatnonzero(np.diff(expected.ravel("F"), prepend=0, append=2))
    for outline in (
        polygons,
        {"size": [40, 60], "counts": packed["counts"].decode()},
        {"size": [40, 60], "counts": np.diff(edges, prepend=0).tolist()},
    ):
        (region,) = read(tmp_path, "all.json", coco(BOXES[:1], segmentation=outline))
        assert np.array_equal(painted(region), expected)


def test_a_polygon_of_yolo_is_a_mask(tmp_path):
    (region,) = read(tmp_path, "a.txt", "1 0 0 1 0 0 1")
    assert (region.label, painted(region).mean()) == ("dog", pytest.approx(0.5, abs=0.02))


LAUGHS = '<!DOCTYPE a [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]><annotation>&b;</annotation>'


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.xml", LAUGHS, "XML entities"),
        ("a.xml", voc(BOXES)[:-20], "ParseError"),
        ("a.xml", voc(BOXES, (120, 80)), "for a picture of 120×80, not 60×40"),
        ("a.txt", "0 12 10 19 13", "shares from 0 to 1"),
        ("a.txt", "2 .5 .5 .1 .1", "class 2, which has no name"),
        ("all.json", coco(BOXES)[:-9], "JSONDecodeError"),
        ("all.json", "[" * 10**6, "RecursionError"),
        ("all.json", '{"shapes": []}', "not in COCO's format"),
        ("all.json", coco(BOXES[:1], segmentation=[[1, 2] * 10**6]), "1,000,000 points"),
        ("all.json", coco(BOXES[:1], segmentation=[[0, 0, 1e9, 0, 9, 9]]), "over the limit"),
        ("all.json", coco(BOXES, segmentation={"size": [10**5] * 2, "counts": "0"}), "size"),
        ("all.json", coco(BOXES, segmentation={"size": [40, 60], "counts": [9]}), "Invalid RLE"),
        ("a.csv", "path,x,y,width,height\na.jpg,1,2,three,4", "row 2"),
        ("a.csv", "path,x,y,width,height\na.jpg,.1,.2,.3,.4", "in pixels"),
    ],
    ids=lambda value: value[:30],
)
def test_damage_is_one_line_that_names_the_file_and_the_cause(tmp_path, name, text, cause):
    with pytest.raises(featfw.UsageError, match=cause) as error:
        read(tmp_path, name, text)
    assert name in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("name", FORMATS)
@given(st.floats(0, 1), st.integers(0, 9), st.text('019-.e,"<>/[]{}\nnaf \0', max_size=6))
def test_any_damage_gives_regions_within_the_picture_or_a_message(name, place, cut, insert):
    packed = coco_mask.encode(np.asfortranarray(two_objects() > 0, np.uint8))
    outline = {"size": [40, 60], "counts": packed["counts"].decode()}
    text = coco(BOXES, segmentation=outline) if name == "all.json" else FORMATS[name](BOXES)
    start = int(place * len(text))
    with tempfile.TemporaryDirectory() as folder, suppress(featfw.UsageError):
        for region in read(Path(folder), name, text[:start] + insert + text[start + cut :]):
            _, x, y, width, height = region.box
            assert 0 <= x < x + width <= 60
            assert 0 <= y < y + height <= 40


def test_a_label_table_with_boxes_says_so_and_its_remedy_works(cli, tmp_path):
    pictures(tmp_path, "a.jpg")
    (tmp_path / "t.csv").write_text(by_size(BOXES))
    command = "extract", "t.csv", "--descriptors", "cld", "--output", "f.npz"
    assert "add --boxes t.csv" in cli(*command).error
    assert cli(*command, "--boxes", "t.csv").code == 0
    assert np.load(tmp_path / "f.npz")["labels"].tolist() == ["cat", "dog"]


def test_tiles_are_whole_and_in_reading_order():
    picture = noise(50, 70)
    assert boxes_of(picture, tiles=32) == [(1, 0, 0, 32, 32), (2, 32, 0, 32, 32)]
    assert [box[1:3] for box in boxes_of(picture, tiles="40/10")][3:5] == [(30, 0), (0, 10)]
    with pytest.raises(featfw.UsageError, match="smaller than a tile"):
        boxes_of(picture, tiles=51)


@pytest.mark.parametrize(
    "options",
    [{"tiles": 0}, {"tiles": "9/0"}, {"tiles": 9, "masks": "m"}, {"tiles": 9, "pieces": True}],
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(featfw.UsageError, match="--"):
        boxes_of(noise(), **options)
