"""Bytes and open files, which work wherever a path does."""

import gzip
import io

import numpy as np
import pytest

import featfw
from featfw.images.decode import load_pixels
from helpers import FIXTURES, save
from image_files import (
    PHOTO,
    PICTURE,
    encoded,
    reason,
)


class Pipe(io.RawIOBase):
    """It cannot seek, and gives a little at a time."""

    def __init__(self, content):
        self._stream = io.BytesIO(content)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self._stream.readinto(memoryview(buffer)[:500])


def just_written(content):
    (stream := io.BytesIO()).write(content)
    return stream


def unzipping_pipe(content):
    return gzip.GzipFile(fileobj=io.BufferedReader(Pipe(gzip.compress(content))))


FORMS = [bytes, bytearray, memoryview, io.BytesIO, just_written, Pipe, unzipping_pipe]
every_form = pytest.mark.parametrize("form", FORMS)


@every_form
def test_every_form_gives_the_features_of_the_path(tmp_path, form):
    for path in (save(tmp_path / "a.jpg", PHOTO), FIXTURES / "shapes.heic"):
        image = form(path.read_bytes())
        assert np.array_equal(featfw.describe(image, "cld"), featfw.describe(path, "cld"))
        rows = featfw.Extractor("cld", max_side=64, n_jobs=2).transform([path, *[image] * 5])
        assert (rows == rows[0]).all()


@pytest.mark.parametrize("form", [bytes, io.BytesIO, Pipe])
def test_the_same_samples_can_be_learned_from_and_then_labelled(scenes, form):
    paths = sorted(scenes.glob("*/*"))[::4]
    labels = [path.parent.name for path in paths]

    def probabilities(images):
        classifier = featfw.ImageClassifier(descriptors="bof:words=4", classifier="knn", n_jobs=2)
        return classifier.fit(images, labels).predict_proba(images)

    assert np.array_equal(
        probabilities([form(p.read_bytes()) for p in paths]), probabilities(paths)
    )


def test_the_file_is_left_open_and_where_it_was(tmp_path):
    with save(tmp_path / "a.png", PICTURE).open("rb") as file:
        file.read(5)
        assert np.array_equal(load_pixels(file), PICTURE)
        assert file.tell() == 5
    assert "closed" in reason(file)


def test_an_image_at_the_files_position_is_the_one_read():
    first = encoded(PHOTO, "PNG")
    stream = io.BytesIO(first + encoded(PICTURE, "PNG"))
    stream.seek(len(first))
    assert np.array_equal(load_pixels(stream), PICTURE)


def test_bytes_share_the_cache_with_the_path(tmp_path, monkeypatch):
    path, extractor = save(tmp_path / "a.jpg", PHOTO), featfw.Extractor("cld", cache=True)
    expected = extractor.transform([path])
    monkeypatch.setattr("featfw.images.opening.decode", None)
    assert np.array_equal(extractor.transform([path.read_bytes()]), expected)


@every_form
def test_damage_is_an_unreadable_image(form):
    whole = encoded(PHOTO, "JPEG")
    with pytest.raises(featfw.UnreadableImageError, match="image 1: truncated"):
        featfw.Extractor("cld").transform([form(whole), form(whole[:2000])])
    assert "empty" in reason(form(b""))


def test_a_file_in_text_mode_is_told_to_be_binary(tmp_path):
    with save(tmp_path / "a.png", PICTURE).open() as file, pytest.raises(TypeError, match='"rb"'):
        featfw.Extractor("cld").transform([file])


@every_form
def test_a_lone_image_is_told_to_come_in_a_list(form):
    with pytest.raises(featfw.UsageError, match=r"pass \[image\]"):
        featfw.Extractor("cld").transform(form(encoded(PICTURE, "PNG")))
