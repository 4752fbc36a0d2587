"""`featfw inspect`, and what the built-in descriptors draw."""

import base64
import io
import re
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import featfw
from featfw.learning.occlusion import weigh_regions
from featfw.registry.lookup import Registry
from helpers import create, drawings, grating, noise, save, write_registry

DRAWN = [
    entry.name
    for entry in Registry().entries
    if entry.kind == "descriptor" and entry.load().draw is not featfw.Descriptor.draw
]


def pictures(page):
    texts = re.findall(r"base64,([^\"]+)", Path(page).read_text())
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(text)))) for text in texts]


def drawn(spec, pixels):
    """Return the first axes of a descriptor's drawing."""
    figure, descriptor = Figure(), create(featfw.Descriptor, spec)
    descriptor.draw(figure, featfw.Image(pixels), featfw.describe(pixels, descriptor))
    return figure.axes[0]


def test_the_page_has_each_photo_as_received_and_a_drawing_of_each_descriptor(cli):
    exif = Image.Exif()
    exif[274] = 6  # It has to be turned clockwise.
    save(Path("<b>.png"), noise(30, 40), exif=exif)
    save(Path("large.png"), noise(300, 600))
    specs = "cld,zernike,color-fisher:gaussians=2:sizes=80"
    outcome = cli(
        "inspect", "<b>.png", "gone.png", "large.png", "--descriptors", specs, "--output", "p.html"
    )
    assert "Skipping gone.png" in outcome.err
    turned, reduced, *drawings_ = pictures("p.html")
    assert np.array_equal(turned, np.rot90(noise(30, 40), -1))
    assert reduced.shape == (128, 256, 3)
    assert len({drawing.tobytes() for drawing in drawings_}) == 6
    page = Path("p.html").read_text()
    assert "&lt;b&gt;.png" in page
    assert f"y0 {featfw.describe('<b>.png', 'cld')[0]:g}\n" in page


@pytest.mark.parametrize("spec", [*DRAWN, "sigma:region=foreground", "cld:y=1:c=1", "csd:bins=32"])
@pytest.mark.slow
def test_any_image_can_be_drawn(spec, tmp_path):
    for name, pixels in {"dot": noise(1, 1), "black": noise() * 0, "thin": noise(1, 300)}.items():
        save(tmp_path / f"odd/{name}.png", pixels)
    featfw.inspect(tmp_path / "odd", descriptors=spec, output=tmp_path / "p.html")
    assert len(pictures(tmp_path / "p.html")) == 6


def test_clds_thumbnail_is_the_picture_in_blocks():
    pixels = drawings(1)[1]
    blocks = pixels.reshape(8, 18, 8, 24, 3).mean(axis=(1, 3))
    assert abs(drawn("cld:y=64:c=64", pixels).images[0].get_array() - blocks).mean() < 8


@pytest.mark.parametrize("spec", ["csd:bins=256", "scd:coefficients=256", "dcd", "color-histogram"])
def test_the_tallest_bar_has_the_commonest_colour(spec):
    pixels = np.full((64, 64, 3), (40, 170, 90), np.uint8)
    pixels[:12] = 220, 30, 30
    tallest = drawn(spec, pixels).patches[0].get_facecolor()[:3]
    assert abs(255 * np.array(tallest) - (40, 170, 90)).max() < 40


@pytest.mark.parametrize("spec", ["ehd", "hog", "phog"])
@pytest.mark.parametrize("degrees", [0, 45, 90, 135])
def test_the_longest_line_runs_along_the_stripes(spec, degrees):
    lines = np.array(drawn(spec, grating(16, degrees + 90)).collections[0].get_segments())
    x, y = max(lines[:, 1] - lines[:, 0], key=np.linalg.norm)
    assert abs((np.degrees(np.arctan2(-y, x)) - degrees + 90) % 180 - 90) < 11


@pytest.mark.parametrize("degrees", [0, 30, 90, 120])
def test_htds_brightest_wedge_points_where_a_wave_travels(degrees):
    mesh = drawn("htd", grating(24, degrees)).collections[0]
    angles = np.degrees(mesh.get_coordinates()[0, :-1, 0])
    brightest = angles[mesh.get_array().sum(axis=0).argmax()] + 15
    assert abs((brightest - degrees + 90) % 180 - 90) < 5


def test_covering_finds_the_region_that_decides(cli):
    def picture(seed, color):
        pixels = noise(64, 64, seed) // 4 + 96
        pixels[8:24, 40:56] = color
        return pixels

    colors = {"red": (255, 0, 0), "blue": (0, 0, 255)}
    pictures_, labels = zip(
        *((picture(n, c), name) for name, c in colors.items() for n in range(10)), strict=True
    )
    model = featfw.ImageClassifier(
        descriptors="color-moments", classifier="svm-linear", copies="bytes"
    )
    model.fit(pictures_, labels).save("m")
    evidence = weigh_regions(
        model.model_, featfw.Image(picture(99, colors["red"])), featfw.Runtime()
    )
    assert evidence.label == "red"
    assert evidence.weights[1:3, 5:7].min() > 3 * abs(evidence.weights[5:]).max()
    assert not cli(
        "inspect", save(Path("a.png"), pictures_[0]), "--model", "m", "--output", "p.html"
    ).code
    assert "What decides the label" in Path("p.html").read_text()
    assert len(pictures("p.html")) == 3


def test_a_plugin_draws_itself_or_is_blamed(cli, tmp_path):
    save(Path("a.png"), noise())
    body = "return [1]\n\n    def draw(self, figure, image, values):\n        "
    for line, works in (("figure.set_facecolor('red')", True), ("1 / 0", False)):
        (folder := tmp_path / str(works)).mkdir()
        words = "--descriptors", "mine", "--registry", write_registry(folder, body + line)
        outcome = cli("inspect", "a.png", *words, "--output", "p.html")
        assert outcome.code == 0 if works else "'mine' failed to draw" in outcome.error
        assert pictures("p.html")[1][0, 0, :3].tolist() == [255, 0, 0]


def test_a_mistake_is_named(cli, scenes):
    assert "at most 24 photos, not 40" in cli("inspect", scenes, "--output", "p.html").error
    assert "No image could be read" in cli("inspect", "gone.png", "--output", "p.html").error
    assert "named like a photo" in cli("inspect", "a.png", "--output", "b.png").error
    assert not list(Path().iterdir())
