"""`featfw duplicates`."""

import os
import shutil
from pathlib import Path

import pytest
from PIL import Image

import featfw
from copy_pictures import edited, photographed, scene
from featfw.images import opening
from featfw.search import duplicates
from featfw_plugins.copy_detectors.examination import group
from featfw_plugins.copy_detectors.near import verification
from helpers import read_csv, save


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(8):
        save(Path(f"photos/{seed}.jpg"), scene(seed).resize((512, 384)), quality=92)
    first = Image.open("photos/0.jpg")
    shutil.copy("photos/0.jpg", "photos/0 (1).jpg")
    save(Path("photos/small.png"), first.resize((320, 240)))
    save(Path("photos/crop.jpg"), first.crop((60, 40, 440, 340)))
    save(Path("photos/burst.jpg"), photographed(first.rotate(2.5).crop((20, 20, 500, 370)), 0))
    save(Path("photos/<b>=grey.jpg"), edited(scene(1), "grey"))
    return "photos"


def test_each_photo_is_related_to_the_best_of_its_group_and_none_is_touched(cli, library):
    before = {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in Path(library).iterdir()
    }
    outcome = cli("duplicates", library, "--report", "r.html")
    rows = read_csv(outcome.out)
    assert [(r["group"], Path(r["path"]).name, r["relation"], r["width"]) for r in rows] == [
        ("1", "0.jpg", "best", "512"),
        ("1", "0 (1).jpg", "identical file", "512"),
        ("1", "burst.jpg", "another shot of the scene", "480"),
        ("1", "crop.jpg", "edited or cropped", "380"),
        ("1", "small.png", "same picture", "320"),
        ("2", "1.jpg", "best", "512"),
        ("2", "<b>=grey.jpg", "edited or cropped", "256"),
    ]
    assert all(int(row["bytes"]) == Path(row["path"]).stat().st_size for row in rows)
    assert [row["reason"] for row in rows[5:]] == ["in colour", "grey"]
    assert "2 groups among 13 photos" in outcome.err
    assert "of which 2 with" in " ".join(outcome.err.split())
    assert before == {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in Path(library).iterdir()}
    page = Path("r.html").read_text()
    assert (page.count("<img"), "&lt;b&gt;=grey" in page, "<b>=" in page) == (7, True, False)
    assert all(f'href="{Path(row["path"]).absolute().as_uri()}"' in page for row in rows)
    assert "<b>best</b>: in colour" in page


def test_one_file_under_two_names_is_not_its_own_copy(tmp_path):
    photo = save(tmp_path / "a" / "photo.jpg", scene(0))
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "link.jpg").symlink_to(photo)
    os.link(photo, tmp_path / "b" / "hard.jpg")
    found = featfw.duplicates([tmp_path / "b", tmp_path / "a", tmp_path, photo])
    assert (found.groups, found.photos) == ([], 1)


def test_blank_files_are_copies_only_if_identical_and_damaged_ones_never(tmp_path):
    for name, level in (("a", 0), ("b", 0), ("c", 1)):
        save(tmp_path / f"{name}.png", Image.new("L", (50, 50), level))
        (tmp_path / f"{name}.jpg").write_text("damaged")
    (copies,), photos, skipped = featfw.duplicates(tmp_path)
    assert ([Path(copy.path).name for copy in copies], photos, len(skipped)) == (
        ["a.png", "b.png"],
        3,
        3,
    )


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif"])
def test_sizes_are_those_of_the_upright_picture(tmp_path, suffix):
    exif = Image.Exif()
    exif[274] = 6
    shutil.copy(save(tmp_path / f"a.{suffix}", scene(0), exif=exif), tmp_path / f"b.{suffix}")
    assert [(c.width, c.height) for c in featfw.duplicates(tmp_path).groups[0]] == [(192, 256)] * 2


def test_a_second_run_does_only_what_is_new(cli, library, monkeypatch):
    first = cli("duplicates", library, "--report", "first.html").out

    def forbidden(*_):
        raise AssertionError("this was done before")

    with monkeypatch.context() as patch:
        for place in (
            (opening, "decode"),
            (verification, "align"),
            (group, "examine"),
        ):
            patch.setattr(*place, forbidden)
        patch.setattr("featfw.output.report.thumbnails.jpeg_of", forbidden)
        assert cli("duplicates", library, "--report", "second.html").out == first
    assert Path("first.html").read_text() == Path("second.html").read_text()
    save(Path("photos/new.jpg"), edited(scene(5), "tone"))
    assert cli("duplicates", library).out == cli("duplicates", library, "--no-cache").out != first


def test_an_output_cannot_replace_a_photo(cli, library):
    Path("out.csv").symlink_to("photos/3.jpg")
    assert "Will not write over" in cli("duplicates", library, "--output", "out.csv").error


def test_a_file_that_changes_while_it_is_compared_gets_no_verdict(cli, library, monkeypatch):
    search = duplicates.find_copies

    def search_and_change(*arguments):
        found = search(*arguments)
        save(Path("photos/0.jpg"), scene(20))
        return found

    Path("photos/0 (1).jpg").unlink()
    monkeypatch.setattr(duplicates, "find_copies", search_and_change)
    outcome = cli("duplicates", library)
    assert [Path(row["path"]).name for row in read_csv(outcome.out)] == ["1.jpg", "<b>=grey.jpg"]
    assert "has changed" in " ".join(outcome.err.split())
