"""`fourier`, `string-cuts`, `region-shape`, and the preset `shape`."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

import featfw
from helpers import create, named_values, oracle, read_csv, save
from region_pictures import ellipse


def star(points, degrees=0, radius=70, depth=0.4):
    angles = np.linspace(0, 2 * np.pi, 2 * points, endpoint=False) + np.radians(degrees)
    corners = radius * np.exp(1j * angles) * np.resize([1, depth], 2 * points) + 100 + 100j
    picture = Image.new("L", (200, 200))
    ImageDraw.Draw(picture).polygon([(z.real, z.imag) for z in corners], 255)
    return np.array(picture)


@pytest.mark.parametrize("degrees", [0, 50, 200])
def test_fourier_is_that_of_pyefd_but_for_signs(degrees):
    mask = ellipse(200, 200, (80, 30), degrees) | ellipse(200, 200, (20, 60), centre=(90, 85))
    (contour,), _ = cv2.findContours(
        mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    closed = np.concatenate([contour, contour[:1]])[:, 0].astype(float)
    expected = oracle("pyefd").elliptic_fourier_descriptors(closed, 10, normalize=True)
    found = featfw.describe(np.uint8(255) * mask, "fourier").reshape(10, 4)
    evens = np.resize([1, -1], 10)[:, None]
    choices = [
        expected * e * m for e in (1, -1, evens, -evens) for m in (1, np.array([1, -1, -1, 1]))
    ]
    assert min(abs(found - choice).max() for choice in choices) < 1e-6


def test_string_cuts_of_a_disc_are_flat_and_those_of_a_star_have_its_points():
    disc = named_values(np.uint8(255) * ellipse(400, 400, (180, 180)), "string-cuts")
    assert disc["s64_larger_side_f0"] > 0.97
    assert disc["s64_larger_side_std"] < 0.02
    for points in (3, 5):
        found = named_values(star(points), "string-cuts")
        assert np.argmax([found[f"s16_straightness_f{n}"] for n in range(1, 6)]) + 1 == points


@pytest.mark.parametrize(
    "spec", ["string-cuts", "string-cuts:closing=0.07", "fourier", "hu", "region-shape"]
)
def test_a_changed_shape_is_far_nearer_to_itself_than_to_another(spec):
    shape = Image.fromarray(star(4) | np.uint8(255) * ellipse(200, 200, (85, 14), 30, (105, 100)))
    changed = (
        shape.rotate(37),
        shape.resize((330, 330), 0),
        shape.transpose(Image.Transpose.TRANSPOSE),
    )
    others = star(3), star(5, depth=0.6), np.uint8(255) * ellipse(200, 200, (85, 30))
    distance = create(featfw.Descriptor, spec).search_distance
    points = distance.points(
        distance.stored(featfw.Extractor(spec).transform([shape, *changed, *others]))
    )
    (distances,) = distance.between(points[:1], points[1:])
    assert 2 * distances[:3].max() < distances[3:].min()


@pytest.mark.slow
def test_region_shape_gives_the_integers_of_the_reference(shared):
    lines = (shared / "mpeg7" / "shapes.jsonl").read_text().splitlines()
    assert len(lines) == 1400
    for case in map(json.loads, lines):
        grey = np.asarray(Image.open(shared / "data" / case["image"]).convert("L"))
        found = featfw.describe(grey, "region-shape", mask=grey > 127)
        assert found.tolist() == case["region_shape"], case["image"]


def test_region_shape_of_a_star_is_strong_at_its_number_of_points():
    codes = np.r_[0, featfw.describe(star(5), "region-shape")].reshape(12, 3)
    assert codes[1:].sum(axis=1).argmax() + 1 == 5


@pytest.mark.slow
def test_a_folder_of_silhouettes_works_as_it_is(cli, tmp_path):
    random = np.random.default_rng(0)
    for number, points in enumerate([3, 4, 6] * 8):
        picture = star(points, *random.uniform([0, 50, 0.25], [360, 95, 0.45]))
        save(
            tmp_path / "shapes" / str(points) / f"{number}.png", ~picture if number % 2 else picture
        )
    rows = read_csv(
        cli("similar", "shapes/4/1.png", "--in", "shapes", "--preset", "shape", "--top", 7).out
    )
    assert {row["path"].split("/")[1] for row in rows} == {"4"}
    assert cli("run", "shapes", "--preset", "shape", "--json").json["accuracy"] == 1
