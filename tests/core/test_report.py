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

from helpers import noise, save, untimed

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


@pytest.mark.parametrize("command", ["run", "compare"])
def test_a_browser_shows_names_as_text_and_needs_no_network(cli, odd_data, tmp_path, command):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    assert not cli(command, odd_data, "--descriptors", "cld,ehd", "--report", "r.html").code
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync dump-dom"
    flags += " no-sandbox" if hasattr(os, "geteuid") and os.geteuid() == 0 else ""
    words = [
        chromium,
        *(f"--{flag}" for flag in flags.split()),
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    shown = subprocess.run(
        [*words, (tmp_path / "r.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    ).stdout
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
