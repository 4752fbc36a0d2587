"""Names that are not ASCII are readable in Excel, which takes UTF-8 only after a mark."""

import codecs
import csv
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from helpers import FEATFW, fill

COMMANDS = [["predict"], ["extract", "--descriptors", "cld"], ["compare", "--descriptors", "cld"]]


@pytest.mark.parametrize("command", COMMANDS, ids=lambda words: words[0])
@pytest.mark.parametrize("name", ["café 室内", "plain"])
def test_a_file_has_the_mark_if_it_needs_it(cli, command, name):
    fill(Path("data"), "a", name)
    assert cli(*command, "data", "--output", "out.csv").code == 0
    assert Path("out.csv").read_bytes().startswith(codecs.BOM_UTF8) != name.isascii()
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == list(pd.read_csv("out.csv").columns)
    assert header[0] in ("path", "rank")
    assert name in str([header, rows])


@pytest.mark.slow
def test_redirected_output_has_one_mark_and_a_pipe_has_none(tmp_path):
    command = [*FEATFW, "predict", fill(tmp_path / "data", "café", count=1)]
    for _ in range(2):
        with (tmp_path / "out.csv").open("ab") as file:
            subprocess.run(command, stdout=file, check=True)
    piped = subprocess.run(command, capture_output=True, check=True).stdout
    assert piped.startswith(b"path,")
    assert (tmp_path / "out.csv").read_bytes() == codecs.BOM_UTF8 + 2 * piped
