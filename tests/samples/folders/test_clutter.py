"""Each photo of a library is found once, and what is kept beside it is not a photo."""

import logging
from pathlib import Path

import pytest

from featfw import UsageError
from featfw.samples.folders.data_set import read_data_set
from featfw.samples.folders.walk import expand_sources, find_images
from helpers import fill


@pytest.mark.parametrize(
    ("photos", "others"),
    [
        ("P.photoslibrary/originals/A", ["P.photoslibrary/resources/derivatives/masters/A"]),
        ("P.photoslibrary/Masters/2015", ["P.photoslibrary/Thumbnails", "P.photoslibrary/scopes"]),
        ("iPhoto Library/Originals", ["iPhoto Library/Modified", "iPhoto Library/Data"]),
        ("renamed/originals", ["renamed/resources", "renamed/database"]),
        ("C.cocatalog/Originals", ["C.cocatalog/Cache"]),
        ("L.lrlibrary/0a1b/originals", ["L.lrlibrary/0a1b/previews"]),
        ("2024", ["Catalog Previews.lrdata/0", "Catalog Smart Previews.lrdata"]),
        ("2024", ["#snapshot/monday", "@Recently-Snapshot", "~snapshot", "2024/@__thumb"]),
        ("2024", ["@GMT-2024.05.01-10.00.00", "Backups.backupdb"]),
    ],
)
def test_previews_and_snapshots_are_not_photos(tmp_path, photos, others):
    fill(tmp_path, photos, *others, count=1)
    assert find_images(tmp_path) == [str(tmp_path / photos / "0.png")]


def test_folders_with_such_words_elsewhere_hold_photos(tmp_path):
    fill(tmp_path, "originals", "resources", "previews", "snapshots", "Masters", count=1)
    assert len(find_images(tmp_path)) == 5


def test_a_tagged_cache_is_passed_over_and_a_snapshot_can_be_named(tmp_path):
    fill(tmp_path, "cache", "#snapshot/monday", count=1)
    (tmp_path / "cache" / "CACHEDIR.TAG").write_text("Signature")
    assert find_images(tmp_path) == []
    assert len(find_images(tmp_path / "#snapshot")) == 1


def test_the_shelves_of_a_library_are_not_classes(tmp_path, monkeypatch):
    monkeypatch.chdir(fill(tmp_path / "P.photoslibrary", "originals/A", "originals/B", "resources"))
    with pytest.raises(UsageError, match="only the class"):
        read_data_set(Path())


@pytest.mark.parametrize("read", [read_data_set, expand_sources])
def test_videos_and_pdfs_are_counted_in_one_line(tmp_path, caplog, read):
    caplog.set_level(logging.INFO, "featfw")
    fill(tmp_path, "a", "b")
    for name in ("a/1.MOV", "a/2.mp4", "b/3.mp4", "b/scan.pdf"):
        (tmp_path / name).write_bytes(b"content")
    read(tmp_path)
    assert caplog.messages == ["Passing over 3 videos and 1 PDF; featfw reads only photos."]
