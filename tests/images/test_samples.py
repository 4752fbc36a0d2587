"""Scientific pictures are measured in their own numbers, and never guessed at."""

import numpy as np
import pytest
import tifffile

import featfw
from helpers import noise, read_csv, save

BANDS = np.random.default_rng(0).integers(100, 1300, (40, 60, 5), np.uint16)


class BandMeans(featfw.Descriptor):
    least_side = np.inf

    def names(self):
        return ["first", "last", "bands"]

    def describe(self, image):
        return [*image.samples.mean(axis=(0, 1))[[0, -1]], image.samples.shape[2]]


def rendered(samples, low, high):
    return np.rint(((samples - float(low)) * (255 / (high - low))).clip(0, 255)).astype(np.uint8)


@pytest.mark.parametrize(
    "layout",
    [
        {"imagej": True, "metadata": {"axes": "CYX"}},
        {"ome": True, "metadata": {"axes": "CYX"}},
        {"photometric": "minisblack"},
        {"photometric": "minisblack", "planarconfig": "separate"},
    ],
)
def test_channels_are_samples_and_the_picture_has_to_be_chosen(tmp_path, layout):
    tifffile.imwrite(path := tmp_path / "a.tif", BANDS.transpose(2, 0, 1), **layout)
    for image in (path, BANDS):
        expected = [BANDS[..., 0].mean(), BANDS[..., 4].mean(), 5]
        assert featfw.describe(image, BandMeans()) == pytest.approx(expected)
        with pytest.raises(
            ValueError, match=r"5 bands; its values run from 100 to 1299.*--bands.*--range"
        ):
            featfw.describe(image, "cld")
        found = featfw.describe(image, "cld", bands=(5, 2, 1), range=(100, 1200))
        assert np.array_equal(
            found, featfw.describe(rendered(BANDS[..., [4, 1, 0]], 100, 1200), "cld")
        )
    with pytest.raises(OSError, match="no band 6"):
        featfw.describe(path, "cld", bands=6, range="0/9")


def test_a_near_infrared_band_is_no_alpha(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", np.dstack([noise(), noise(seed=1)[..., 0]]))
    with pytest.raises(ValueError, match="4 bands"):
        featfw.describe(path, "cld")
    assert np.array_equal(
        featfw.describe(path, "cld", bands="1/2/3"), featfw.describe(noise(), "cld")
    )


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_one_hot_pixel_does_not_decide_the_range(cli, tmp_path, name):
    samples = BANDS[..., 0].copy()
    samples[3, 3] = 65535
    save(tmp_path / name, samples)
    command = "extract", name, "--descriptors", "cld", "--output", "f.npz"
    assert "from 100 to 65535" in (error := cli(*command).error)
    assert cli(*command, "--range", error.split()[-1]).code == 0


@pytest.mark.parametrize(("axes", "word"), [("ZYX", "depth"), ("TYX", "time")])
def test_a_stack_is_refused_by_name(tmp_path, axes, word):
    tifffile.imwrite(
        tmp_path / "a.tif", BANDS.transpose(2, 0, 1), imagej=True, metadata={"axes": axes}
    )
    with pytest.raises(OSError, match=f"a stack in {word}"):
        featfw.describe(tmp_path / "a.tif", BandMeans())


@pytest.mark.slow
def test_a_stray_scan_among_photos_is_named_and_skipped(cli, own_scenes):
    tifffile.imwrite(next(own_scenes.iterdir()) / "scan.tif", BANDS[..., 0])
    outcome = cli("run", own_scenes, "--descriptors", "bof:words=3", "--json")
    assert ["--range" in file["reason"] for file in outcome.json["skipped"]] == [True]


def test_inspect_skips_a_stray_scan_too(tmp_path):
    tifffile.imwrite(tmp_path / "scan.tif", BANDS[..., 0])
    photos = [save(tmp_path / f"{number}.png", noise(seed=number)) for number in range(2)]
    inspected = featfw.inspect(tmp_path, descriptors="cld", output=tmp_path / "page.html")
    assert [each.path for each in inspected] == list(map(str, photos))


@pytest.mark.slow
def test_a_model_keeps_its_bands_and_its_range(cli, tmp_path):
    for number in range(12):
        samples = np.random.default_rng(number).permutation(BANDS)
        samples[..., 3] += 1000 * (number % 2)
        (folder := tmp_path / "data" / ("dim", "lit")[number % 2]).mkdir(
            exist_ok=True, parents=True
        )
        tifffile.imwrite(folder / f"{number}.tif", samples, planarconfig="contig")
    assert "--bands" in cli("run", "data", "--descriptors", "bof:words=3").error
    options = "--descriptors", "color-moments", "--bands", "4", "--range", "0/4095"
    assert cli("run", "data", *options, "--report", "r.html", "--json").json["accuracy"] == 1
    assert cli("train", "data", *options, "--output", "m").code == 0
    rows = read_csv(cli("predict", "data", "--model", "m").out)
    assert [row["label"] for row in rows] == ["dim"] * 6 + ["lit"] * 6
    rows = read_csv(cli("predict", "data", "--model", "m", "--bands", "1").out)
    assert {row["label"] for row in rows} == {"dim"}
    assert cli("inspect", "data/lit/1.tif", "--model", "m", "--output", "i.html").code == 0
    assert "<b>lit</b>" in (tmp_path / "i.html").read_text()
    nearest = read_csv(cli("similar", "data/lit/1.tif", "--in", "data", *options, "--top", 5).out)
    assert all("lit" in row["path"] for row in nearest)
    assert cli("duplicates", "data", *options[2:]).code == cli("duplicates", "data").code == 0


@pytest.mark.parametrize(
    "options", [{"bands": 0}, {"bands": "1/2"}, {"range": "9/1"}, {"range": "x"}]
)
def test_bands_and_ranges_that_make_no_sense_are_refused(options):
    with pytest.raises(featfw.UsageError, match=f"--{next(iter(options))} is"):
        featfw.describe(noise(), "cld", **options)
