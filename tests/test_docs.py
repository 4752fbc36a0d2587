"""The manual's examples, run as they are written."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from featfw.samples.demo import draw_scenes
from helpers import FEATFW, PIP_INSTALL, ROOT, needs_deep_extra, save
from region_pictures import cell_fields

pytestmark = pytest.mark.slow


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [shlex.split(line) for line in lines if line.startswith(("featfw ", "pip install -e"))]


@pytest.fixture
def photos(own_scenes, tmp_path):
    return own_scenes.rename(tmp_path / "photos")


@pytest.mark.usefixtures("photos")
@pytest.mark.parametrize(
    "page",
    ["README.md", *(f"docs/{name}.md" for name in ("classify", "python", "plugins", "library"))],
)
def test_the_python_examples_run(page, tmp_path):
    source = "\n".join(blocks(page, "python"))
    assert source
    (tmp_path / "example.py").write_text(source)
    runner = ["-m", "pytest", "-q"] if "def test_" in source else []
    done = subprocess.run(
        [sys.executable, *runner, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{name}.md" for name in ("classify", "commands", "copies", "library", "inspect")),
    ],
)
def test_the_commands_run(page, cli, photos):
    assert commands(page)
    shutil.copy(photos / "outdoor/010.jpg", "beach.jpg")
    for _, *words in commands(page):
        outcome = cli(*(photos if word == "~/Pictures" else word for word in words))
        assert outcome.code == 0, (words, outcome.err)


@needs_deep_extra
def test_the_way_from_class_names_to_a_model_of_ones_own(cli, photos, tmp_path):
    """The drawings show none of the page's classes, so the table is corrected where it says so."""
    for _, *words in commands("docs/networks.md"):
        outcome = cli(*(photos if word == "~/Pictures" else word for word in words))
        assert outcome.code == 0, (words, outcome.err)
        if "--classes" in words:
            table = tmp_path / "labels.csv"
            table.write_text(re.sub(r"/(\w+)(/\d+\.jpg),[^,]+", r"/\1\2,\1", table.read_text()))
    assert "/indoor/000.jpg,indoor," in outcome.out


def test_the_way_from_a_spreadsheet_to_an_evaluated_model(cli, tmp_path):
    """One label is wrong at first, and is corrected where the page says so."""
    for name, seed in (("labels.csv", 1), ("later.csv", 2)):
        rows = ["file,label,site"]
        for number, (label, picture) in enumerate(draw_scenes(seed, 30)):
            save(tmp_path / f"photos/{seed}-{number}.jpg", picture)
            rows.append(f"photos/{seed}-{number}.jpg,{label},site {number % 6}")
        (tmp_path / name).write_text("\n".join(rows))
    table = tmp_path / "labels.csv"
    table.write_text(table.read_text().replace("1-59.jpg,outdoor", "1-59.jpg,indoor"))
    for _, *words in commands("docs/measuring.md"):
        outcome = cli(*words)
        assert outcome.code == 0, (words, outcome.err)
        if "--predictions" in words:
            checked = (tmp_path / "checked.csv").read_text()
            assert "1-59.jpg,indoor,outdoor" in "".join(checked.splitlines()[:15])
            (tmp_path / "checked.csv").write_text(
                checked.replace("1-59.jpg,indoor", "1-59.jpg,outdoor")
            )
    assert (
        cli("evaluate", "later.csv", "--model", "scenes.featfw", "--json").json["accuracy"] > 0.65
    )


def test_the_way_from_masks_to_a_data_frame_and_from_boxes_to_a_model(cli, tmp_path):
    cell_fields(tmp_path)
    cell_fields(tmp_path / "new", 3, seed=1)
    for _, *words in commands("docs/regions.md"):
        outcome = cli(*words)
        assert outcome.code == 0, (words, outcome.err)
    names = {}
    exec("\n".join(blocks("docs/regions.md", "python")), names)
    assert len(names["cells"]) == 6


@pytest.mark.usefixtures("photos")
def test_the_way_from_a_new_descriptor_to_its_tables(cli, tmp_path):
    page = "docs/bench.md"
    (tmp_path / "mine.py").write_text(blocks(page, "python")[0])
    (tmp_path / "mine.toml").write_text(blocks(page, "toml")[0])
    for _, *words in commands(page):
        outcome = cli(*words)
        assert outcome.code == 0, (words, outcome.out, outcome.err)
    assert "steps:bins=64" in (tmp_path / "search.md").read_text()


def test_the_plugin_tutorial_works(tmp_path):
    page, site = "docs/plugins.md", tmp_path / "site"
    (tmp_path / "mine.py").write_text(blocks(page, "python")[0])
    (tmp_path / "mine.toml").write_text(blocks(page, "toml")[0])
    for program, *words in commands(page):
        command = (
            [*PIP_INSTALL, "--target", site, words[-1]] if program == "pip" else [*FEATFW, *words]
        )
        environment = os.environ | {"PYTHONPATH": str(site)}
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
    assert "brightness:bins=16,ehd (96 values)" in done.stdout


def test_every_link_between_pages_leads_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                assert anchor in [h.lower().replace(" ", "-") for h in headings], (
                    page.name,
                    anchor,
                )
