import base64
import html
import io
import os
import re
import shlex
import shutil
import subprocess

import pytest
from PIL import Image

from featfw.images.rendering import Rendering
from featfw.output.report.thumbnails import thumbnails as draw_thumbnails
from helpers import noise, read_csv, save, untimed

NAMES = ["<img src=x onerror=alert(1)>", "$5 and $6 {{ 7 }}", "_室内"]


@pytest.fixture
def odd_data(tmp_path):
    exif = Image.Exif()
    exif[271] = "SecretCamera"
    for label, name in enumerate(NAMES):
        for index in range(10):
            save(
                tmp_path / "data" / name / f"<i>{index}.jpg",
                noise(seed=10 * label + index),
                exif=exif,
            )
    (tmp_path / "data" / NAMES[0] / os.fsdecode(b"<b>\xe9.jpg")).touch()
    return "data"


def test_thumbnails_have_no_exif_and_the_command_repeats_the_result(cli, odd_data, tmp_path):
    options = "--descriptors", "cld:y=3", "--seed", 4, "--blur", 1, "--json"
    result = cli("run", odd_data, *options, "--report", "r.html").json
    page = (tmp_path / "r.html").read_text()
    thumbnails = [base64.b64decode(text) for text in re.findall(r'base64,([^"]+)', page)]
    assert len(thumbnails) == round(9 * (1 - result["accuracy"])) > 0
    assert not any(
        b"Secret" in jpeg or Image.open(io.BytesIO(jpeg)).getexif() for jpeg in thumbnails
    )
    command = shlex.split(
        html.unescape(re.sub("</?span>", "", re.findall("<pre>(.*?)</pre>", page)[-1]))
    )
    assert untimed(cli(*command[1:], "--json").json) == untimed(result)


def in_a_browser(page):
    """Return a page as Chromium has understood it."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    words = [chromium, *(f"--{flag}" for flag in flags.split())]
    words += [f"--user-data-dir={page.parent / 'profile'}", page.as_uri()]
    return subprocess.run(words, capture_output=True, text=True, timeout=120, check=True).stdout


def test_the_contact_sheet_has_each_label_with_its_least_sure_photos_first(cli, odd_data, tmp_path):
    assert not cli("train", odd_data, "--descriptors", "cld", "--output", "m").code
    save(tmp_path / "data/black.png", noise() * 0)
    rows = read_csv(cli("predict", odd_data, "--model", "m", "--report", "r.html").out)
    shown = in_a_browser(tmp_path / "r.html")
    sheets = re.findall(r"<h2>(.*?)</h2>(.*?)</section>", shown, re.S)
    assert {html.unescape(label) for label, _ in sheets} == {row["label"] for row in rows} - {""}
    for label, sheet in sheets:
        own = [row for row in rows if row["label"] == html.unescape(label)]
        own.sort(key=lambda row: (float(row["familiarity"]) >= 0.05, float(row["probability"])))
        paths = map(html.unescape, re.findall("<small>(.*?)</small>", sheet))
        assert list(paths) == [row["path"] for row in own]
    assert shown.count("<img") == 31
    assert "<mark>unfamiliar</mark>" in shown
    assert "&lt;b&gt;\\xe9.jpg" in shown


def test_the_page_of_a_search_has_each_query_beside_its_matches(cli, odd_data, tmp_path):
    words = odd_data, "--in", odd_data, "--descriptors", "cld", "--top", 2, "--report", "r.html"
    rows = read_csv(cli("similar", *words).out)
    shown = in_a_browser(tmp_path / "r.html")
    tiles = re.findall(r'tile p(\d+)".*?<small>(.*?)</small>', shown)
    expected = [
        [a["query"], a["path"], b["path"]] for a, b in zip(rows[::2], rows[1::2], strict=True)
    ]
    assert [html.unescape(path) for _, path in tiles] == [path for row in expected for path in row]
    pictures = dict(re.findall(r"\.p(\d+) { background-image: url\(data:[^,]+,(.*?)\)", shown))
    assert len(pictures) == 30
    expected = draw_thumbnails([html.unescape(path) for _, path in tiles], Rendering())
    assert [base64.b64decode(pictures[n]) for n, _ in tiles] == expected


def test_a_page_that_cannot_hold_everything_says_so(cli, scenes, tmp_path, monkeypatch):
    for module in ("similar", "contact_sheet"):
        monkeypatch.setattr(f"featfw.output.report.{module}.MOST_PICTURES", 24)
    for words in (["predict", scenes], ["similar", scenes, "--in", scenes, "--descriptors", "cld"]):
        assert not cli(*words, "--report", "r.html").code
        page = (tmp_path / "r.html").read_text()
        assert "This page has room for" in page
        assert 11 <= page.count("base64,") <= 24


@pytest.mark.parametrize("command", ["run", "compare"])
@pytest.mark.slow
def test_a_browser_shows_names_as_text_and_needs_no_network(cli, odd_data, tmp_path, command):
    assert not cli(command, odd_data, "--descriptors", "cld,ehd", "--report", "r.html").code
    shown = in_a_browser(tmp_path / "r.html")
    sections = {"confusion", "roc", "classes", "reliability", "mistakes", "files", "reproduce"}
    sections |= {"ranking", "trade-off"} if command == "compare" else set()
    assert set(re.findall(r'<section id="([^"]+)"', shown)) == sections
    assert shown.count("<svg") == (3 if command == "compare" else 2)
    legend = shown[shown.index("<figcaption>") : shown.index("</figcaption>")]
    assert all(html.escape(name, quote=False) in legend for name in NAMES)
    assert "&lt;b&gt;\\xe9.jpg" in shown
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', shown)
    )
