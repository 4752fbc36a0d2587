"""Label images as users save and name them."""

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image, ImageFilter, ImageOps
from scipy import ndimage

import featfw
from featfw.images.regions import Regions
from helpers import noise, read_csv, save
from region_pictures import TWO_BOXES, boxes_of, ellipse, pictures, two_objects


@pytest.fixture
def root(tmp_path):
    pictures(tmp_path / "images", "a.jpg")
    (tmp_path / "masks").mkdir()
    return tmp_path


def found(root, **options):
    return boxes_of(root / "images", masks=root / "masks", **options)


def numbered(*numbers):
    return [(number, *box) for number, box in zip(numbers, TWO_BOXES, strict=True)]


@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12), elements=st.integers(0, 3))
)
def test_regions_hold_exactly_the_pixels_of_their_label_or_piece(labels):
    structure = np.ones((3, 3))
    pieces = [ndimage.label(labels == value, structure) for value in (1, 2, 3)]
    expected = {
        False: [labels == value for value in np.unique(labels) if value],
        True: [parts == n + 1 for parts, count in pieces for n in range(count)],
    }
    for as_pieces, masks in expected.items():
        regions = Regions.unpacked(Regions.of_labels(labels, pieces=as_pieces).packed())
        painted = np.zeros((len(regions), *labels.shape), bool)
        for index, (_, x, y, width, height) in enumerate(regions.boxes):
            painted[index, y : y + height, x : x + width] = regions.mask(index)
        assert sorted(map(bytes, painted)) == sorted(map(bytes, masks))


@pytest.mark.parametrize(
    ("name", "dtype", "values"),
    [
        ("a.png", "u1", (1, 2)),
        ("a_mask.bmp", "u1", (128, 255)),
        ("A-Labels.PNG", "u2", (3, 1000)),
        ("a.jpg.png", "u1", (1, 2)),
        ("mask_a.tif", "u2", (1, 2)),
        ("a.tif", "u4", (70_000, 4 * 10**9)),
        ("a.tif", "i8", (5, 6)),
        ("a.tif", "f4", (5, 6)),
    ],
)
def test_each_value_is_a_region(root, name, dtype, values):
    write = tifffile.imwrite if name.endswith("tif") else save
    write(root / "masks" / name, two_objects(values, dtype))
    assert found(root) == numbered(*values)


@pytest.mark.parametrize("ending", ["png", "tif", "gif", "bmp"])
def test_a_palette_gives_its_indices_whatever_their_colours(root, ending):
    picture = Image.fromarray(two_objects((1, 2)))
    picture.putpalette([255, 255, 255, 0, 0, 0, 0, 0, 9])
    picture.save(root / "masks" / f"a.{ending}")
    assert found(root) == numbered(1, 2)


def test_each_colour_is_a_region_and_what_is_transparent_is_background(root):
    colours = np.array([[0, 0, 0, 0], [0, 1, 0, 255], [255, 0, 0, 255]], np.uint8)[
        two_objects((1, 2))
    ]
    save(root / "masks" / "a.png", colours[..., :3])
    assert found(root) == numbered(0x000100, 0xFF0000)
    colours[colours[..., 3] == 0, :3] = 255
    save(root / "masks" / "a.png", colours)
    assert found(root) == numbered(0x000100, 0xFF0000)
    colours[..., :3] = 0
    save(root / "masks" / "a.png", colours)
    assert found(root, pieces=True) == numbered(1, 2)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("a.jpg", lambda mask: mask),
        ("a.jpg", lambda mask: mask.convert("RGB")),
        ("a.png", lambda mask: mask.filter(ImageFilter.GaussianBlur(1))),
        ("a.png", lambda mask: mask.resize((90, 70)).resize((60, 40))),
    ],
)
def test_a_blended_mask_is_two_valued_if_that_is_plain_and_refused_if_not(
    root, caplog, name, spoil
):
    spoil(Image.fromarray(two_objects((255, 255)))).save(root / "masks" / name)
    assert np.abs(np.subtract(found(root, pieces=True), numbered(1, 2))).max() <= 2
    assert "black and white" in caplog.text
    spoil(Image.fromarray(two_objects((255, 120)))).save(root / "masks" / name)
    with pytest.raises(featfw.UsageError, match="JPEG or soft edges"):
        found(root)


def test_tiny_regions_side_by_side_are_no_soft_edge(root):
    save(root / "masks" / "a.png", np.arange(2400, dtype=np.uint16).reshape(40, 60))
    assert len(found(root)) == 2399


def test_pictures_without_a_usable_mask_are_named_and_skipped(cli, tmp_path):
    pictures(tmp_path / "images", *(f"{name}.png" for name in "abcdefghi"))
    for name in [*"abcde", "f", "f_mask"]:
        save(tmp_path / "masks" / f"{name}.png", two_objects())
    (tmp_path / "masks" / "f.png").rename(tmp_path / "masks" / "f_gt.png")
    save(tmp_path / "masks" / "g.png", two_objects()[1:])
    save(tmp_path / "masks" / "h.png", 0 * two_objects())
    command = "extract", "images", "--masks", "masks", "--descriptors", "cld", "--output", "f.csv"
    outcome = cli(*command)
    assert "10 regions" in outcome.out
    reasons = "could each be its mask", "is 60×39, and it is 60×40", "all background", "no mask in"
    for name, reason, line in zip("fghi", reasons, outcome.err.splitlines(), strict=False):
        assert f"images/{name}.png" in line
        assert reason in line
    assert "images/f.png" in cli(*command, "--strict").error
    (tmp_path / "masks" / "a.png").unlink()
    assert str(tmp_path / "masks") in cli(*command).error


def test_a_mask_goes_to_the_picture_in_its_own_folder_and_to_no_namesake(root):
    (root / "images" / "a.jpg").unlink()
    pictures(root / "images", "cat/1.jpg", "cat/2.jpg", "cat/3.jpg", "dog/1.jpg", "dog/3.jpg")
    for name, value in {"cat/1": 1, "cat/2": 2, "dog/1": 3, "dog/3": 4}.items():
        save(root / "masks" / f"{name}.png", two_objects((value, 0)))
    regions = featfw.find_regions(root / "images", masks=root / "masks")
    assert [(r.label, r.box.region) for r in regions] == [
        ("cat", 1),
        ("cat", 2),
        ("dog", 3),
        ("dog", 4),
    ]
    assert [box[0] for box in boxes_of(root / "images" / "cat", masks=root / "masks")] == [1, 2]
    save(root / "flat" / "1.png", two_objects())
    with pytest.raises(featfw.UsageError, match="or that of another picture"):
        boxes_of(root / "images", masks=root / "flat")


@pytest.mark.parametrize(
    ("mask", "folder"),
    [("{0}_mask.png", "data"), ("{0}.png", "data"), ("../masks/{1}/{2}.png", "data/masks")],
)
def test_masks_among_the_pictures_are_no_pictures_and_no_class(cli, tmp_path, mask, folder):
    for seed, (kind, number) in enumerate((k, n) for k in ("cat", "dog") for n in range(4)):
        save(tmp_path / "data" / kind / f"{number}.jpg", noise(40, 60, seed))
        save(tmp_path / "data" / kind / mask.format(number, kind, number), two_objects())
    result = cli("run", "data", "--masks", folder, "--descriptors", "cld", "--json").json
    assert (result["classes"], result["n_train"] + result["n_test"]) == (["cat", "dog"], 16)
    assert not result["skipped"]


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_regions_refer_to_the_upright_picture(root, orientation):
    def turned(pixels):
        picture = Image.fromarray(pixels)
        picture.getexif()[0x0112] = orientation
        return picture

    (root / "images" / "a.jpg").unlink()
    picture = turned(noise(40, 60))
    picture.save(root / "images" / "a.png", exif=picture.getexif())
    upright = np.asarray(ImageOps.exif_transpose(turned(two_objects())))
    pixels = np.asarray(ImageOps.exif_transpose(picture))
    expected = featfw.describe_regions(pixels, upright, "cld").features
    for labels in (upright, two_objects()):
        save(root / "masks" / "a.png", labels)
        regions = featfw.find_regions(root / "images", masks=root / "masks")
        assert np.array_equal(featfw.Extractor("cld").transform(regions), expected)


def test_over_a_million_regions_are_refused(cli, tmp_path):
    save(tmp_path / "a.png", np.zeros((1001, 1000), np.uint8))
    (tmp_path / "masks").mkdir()
    tifffile.imwrite(
        tmp_path / "masks" / "a.tif", np.arange(1_001_000, dtype="u4").reshape(1001, -1)
    )
    for options in (("--masks", "masks"), ("--tiles", "1")):
        error = cli("extract", "a.png", *options, "--descriptors", "cld", "--output", "f.csv").error
        assert "at most 1,000,000 regions" in error


@pytest.mark.parametrize("ground", [20, 230])
def test_the_threshold_takes_the_objects_whichever_way_round(cli, tmp_path, ground):
    objects = two_objects() > 0
    save(tmp_path / "a.png", np.where(objects, 250 - ground, ground).astype(np.uint8))
    tifffile.imwrite(tmp_path / "b.tif", np.where(objects, -ground, ground - 250).astype("f4"))
    for name in ("a.png", "b.tif"):
        assert boxes_of(tmp_path / name, segmenter="threshold", pieces=True) == numbered(1, 2)
    for _ in range(2):  # The second answer comes from the cache.
        cli(
            "extract",
            "a.png",
            "--segmenter",
            "threshold",
            "--descriptors",
            "cld",
            "--output",
            "f.csv",
        )
        (row,) = read_csv((tmp_path / "f.csv").read_text())
        assert (row["x"], row["width"]) == ("3", "47")


def test_grabcut_finds_an_object_and_says_when_it_finds_none(caplog):
    pixels = noise(120, 160) // 8
    pixels[ellipse(120, 160, (40, 25))] += np.array([200, 40, 0], np.uint8)
    (box,) = boxes_of(pixels, segmenter="grabcut")
    assert np.abs(np.subtract(box, (1, 40, 35, 81, 51))).max() <= 3
    assert boxes_of(pixels * 0, segmenter="grabcut") == [(1, 0, 0, 160, 120)]
    assert "used the whole image" in caplog.text
