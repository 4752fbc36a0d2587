"""`featfw similar` and `featfw.Library`."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import cdist

import featfw
from featfw.features import describer
from featfw.search.similar import index, points
from helpers import drawings, noise, read_csv, save, write_registry

CSD = "--descriptors", "csd"


def photos_in(folder):
    return sorted(map(str, folder.glob("*/*.jpg")))


def matches(outcome):
    assert outcome.code == 0, outcome.err
    return [row["path"] for row in read_csv(outcome.out)]


@pytest.fixture
def described(monkeypatch):
    """The names of the photos that are decoded from now on."""
    names, image = [], describer.Describer.images
    monkeypatch.setattr(
        describer.Describer, "images", lambda s, p: names.append(p.name) or image(s, p)
    )
    return names


@pytest.mark.parametrize("on_disk", [False, True])
def test_the_search_is_exact_however_the_library_is_held(scenes, monkeypatch, on_disk):
    if on_disk:
        monkeypatch.setattr(points, "MEMORY_BYTES", 0)
        monkeypatch.setattr(points, "SAMPLE_ROWS", 7)
        monkeypatch.setattr(index, "_PIECE_BYTES", 2000)
    paths = photos_in(scenes)
    values = featfw.Extractor("csd").transform(paths)
    searches = featfw.similar(scenes, within=scenes, descriptors="csd", top=5).searches
    assert [search.query for search in searches] == paths
    for search, row in zip(searches, cdist(values, values, "cityblock"), strict=True):
        expected = sorted((d, p) for d, p in zip(row, paths, strict=True) if p != search.query)
        assert search.matches == [(path, distance) for distance, path in expected[:5]]


def test_descriptors_combine_on_a_common_scale(scenes, tmp_path):
    """A descriptor in huge units has no more say than in small ones."""
    found = []
    for factor in (1e-3, 1e6):
        (folder := tmp_path / str(factor)).mkdir()
        body = f"return [image.pixels.mean() * {factor}]"
        body += "\n    search_distance = featfw.distances.Euclidean()"
        library = featfw.Library(
            scenes, descriptors="mine,ehd", registry=write_registry(folder, body)
        )
        found.append(library.similar(photos_in(scenes)[0]))
    assert [match.path for match in found[0]] == [match.path for match in found[1]]
    assert [match.distance for match in found[0]] == pytest.approx([m.distance for m in found[1]])
    alone = featfw.Library(scenes, descriptors="ehd").similar(photos_in(scenes)[0])
    assert [match.path for match in alone] != [match.path for match in found[0]]


def test_the_default_finds_an_edit_and_describes_only_what_is_new(cli, own_scenes, described):
    first = photos_in(own_scenes)[3]
    save(Path("query.jpg"), Image.open(first).crop((10, 8, 185, 140)).resize((400, 300)))
    outcome = cli("similar", "query.jpg", "--in", own_scenes)
    rows = read_csv(outcome.out)
    assert list(rows[0]) == ["query", "rank", "path", "distance"]
    assert [row["rank"] for row in rows] == list(map(str, range(1, 11)))
    assert rows[0]["path"] == first

    described.clear()
    assert cli("similar", "query.jpg", "--in", own_scenes).out == outcome.out
    added = [
        str(save(own_scenes / f"a/{n}.png", picture)) for n, picture in enumerate(drawings(2, 9))
    ]
    Path(first).rename(moved := own_scenes / "moved.jpg")
    assert matches(cli("similar", "query.jpg", "--in", own_scenes))[0] == str(moved)
    assert sorted(described) == added
    # Neither the cache's history nor the threads change a result.
    again = cli("similar", "query.jpg", "--in", own_scenes).out
    assert cli("similar", "query.jpg", "--in", own_scenes, "--no-cache", "--jobs", 1).out == again


def test_the_default_finds_photos_of_the_same_kind(shared):
    folder = shared / "data/corel"
    photos = [photo for kind in sorted(folder.iterdir()) for photo in sorted(kind.iterdir())[:8]]
    searches = featfw.similar(photos, within=photos, top=1).searches
    assert np.mean([Path(s.query).parent == Path(s.matches[0].path).parent for s in searches]) > 0.7


def test_a_photo_is_not_its_own_result_by_any_name_but_its_copy_is(cli, own_scenes):
    photo, other, *_ = photos_in(own_scenes)
    os.link(photo, own_scenes / "hard.jpg")
    os.link(other, own_scenes / "other.jpg")
    Path("soft.jpg").symlink_to(photo)
    copy = shutil.copy(photo, own_scenes / "copy.jpg")
    for query in (photo, os.path.relpath(photo), "soft.jpg"):
        outcome = cli("similar", query, "--in", own_scenes, "--in", other, "--top", 99, *CSD)
        assert len(matches(outcome)) == 20
        assert list(read_csv(outcome.out)[0].values())[2:] == [str(copy), "0"]
    assert len(matches(cli("similar", photo, "--in", own_scenes, "--top", 1, *CSD))) == 1


def test_a_library_takes_any_kind_of_image_and_describes_itself_once(scenes, described):
    library, photo = featfw.Library(scenes, preset="fast"), photos_in(scenes)[0]
    assert len(library) == len(described) == 40
    for query in (Path(photo).read_bytes(), Image.open(photo), np.asarray(Image.open(photo))):
        assert library.similar(query, top=3)[0] == (photo, 0)
    assert len(described) == 43
    with pytest.raises(featfw.UnreadableImageError):
        library.similar("missing.jpg")
    with pytest.raises(featfw.UsageError, match="cannot compare text"):
        library.matching("a beach")


@pytest.mark.parametrize("count", [1, 2, 3])
def test_tiny_and_blank_libraries_give_finite_distances(tmp_path, count):
    for number in range(count):
        save(tmp_path / f"{number}.png", np.zeros((1, 1 + number), np.uint8))
    found = featfw.Library(tmp_path, descriptors="htd,lbp,covariance,cld").similar(noise())
    assert len(found) == count
    assert all(0 < match.distance < np.inf for match in found)


def test_a_model_lends_its_descriptors_with_what_they_learned(cli, own_scenes):
    spec = "color-fisher:gaussians=4:sizes=80,ehd"
    assert not cli("train", own_scenes, "--descriptors", spec, "--output", "m").code
    photo = photos_in(own_scenes)[0]
    found = matches(cli("similar", photo, "--in", own_scenes, "--model", "m"))
    assert len(found) == 10
    assert found != matches(cli("similar", photo, "--in", own_scenes, "--descriptors", spec))


def test_unreadable_files_are_skipped_and_named(cli, own_scenes):
    photo = photos_in(own_scenes)[0]
    (own_scenes / "broken.jpg").write_bytes(b"no")
    outcome = cli("similar", "missing.jpg", photo, "--in", own_scenes, "--top", 99, *CSD)
    assert len(matches(outcome)) == 19
    assert "Skipping missing.jpg" in outcome.err
    assert "broken.jpg" in outcome.err
    assert "broken.jpg" in cli("similar", photo, "--in", own_scenes, "--strict", *CSD).error
    assert (
        "None of the photos" in cli("similar", photo, "--in", own_scenes / "broken.jpg", *CSD).error
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "Give a photo to search for"),
        (["missing.jpg", *CSD], "No photo to search for can be read"),
        (["q.png", "--top", 0], "from 1 up"),
        (["q.png", "--preset", "fast", "--model", "m"], "Leave out --preset"),
        (["--text", "a beach", *CSD], "cannot compare text"),
        (["q.png", "--output", "q.png"], "named like a photo"),
        (["q.png", "--report", "r.csv"], "End the name in .html"),
    ],
)
def test_a_mistake_is_named_before_the_library_is_described(cli, scenes, described, words, cause):
    save(Path("q.png"), noise())
    assert cause in cli("similar", "--in", scenes, *words).error
    assert not described


def test_names_stay_text_in_the_table(cli):
    for name in ("=a.png", "é,b.png"):
        save(Path(name), noise())
    assert not cli("similar", "=a.png", "--in", ".", "--output", "o.csv", *CSD).code
    assert Path("o.csv").read_text("utf-8-sig").splitlines()[1] == './=a.png,1,"./é,b.png",0'


def test_a_cache_that_cannot_be_used_is_mentioned_once(cli, scenes, tmp_path, monkeypatch):
    (tmp_path / "a file").touch()
    monkeypatch.setenv("FEATFW_CACHE_DIR", str(tmp_path / "a file" / "cache"))
    outcome = cli("similar", scenes / "indoor/000.jpg", "--in", scenes, "--descriptors", "cld")
    assert (outcome.code, outcome.err.count("Going on without the feature cache")) == (0, 1)
