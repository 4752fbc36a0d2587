"""Writing features for other tools, a row at a time. docs/formats.md describes each format."""

import io
import json
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from featfw.output.csv_tables import path_cells, text_cell, write_csv
from featfw.support.arrays import Array
from featfw.support.atomic import atomic_write, atomic_writes
from featfw.support.errors import UsageError
from featfw.support.streams import is_stream
from featfw.support.text import printable, valid_unicode


class Header(NamedTuple):
    """The features' names, the classes, if any, in the order of their numbers, and all paths."""

    names: list[str]
    classes: list[str]
    paths: Sequence[str]


class FeatureRow(NamedTuple):
    """One image. Its label is "" if no folder gives one."""

    path: str
    label: str
    values: Array


class Format(NamedTuple):
    """How features are written, whether classes go by number, and whether a legend goes beside."""

    write: Callable[[Path, Header, Iterable[FeatureRow]], None]
    numbers_classes: bool = False
    has_legend: bool = False


_NUMBER = "%.9g"  # Nine digits give back any float32 exactly.


def format_of(path: Path) -> Format:
    """Return the format that a file name's ending stands for."""
    formats = {
        ".npz": Format(_npz),
        ".csv": Format(_csv),
        ".arff": Format(_arff, numbers_classes=True),
        ".libsvm": Format(_libsvm, numbers_classes=True, has_legend=True),
    }
    if path.suffix.lower() not in formats:
        raise UsageError(f"Cannot tell the format of {path}. End it in {', '.join(formats)}.")
    return formats[path.suffix.lower()]


def legend_path(path: Path) -> Path:
    """Return the name of the file that explains a LIBSVM file's numbers."""
    return Path(f"{path}.json")


def _npz(path: Path, header: Header, rows: Iterable[FeatureRow]) -> None:
    paths, labels = [], []
    # An array's header holds its length, which is known only at the end. The rows wait on disk.
    folder = None if is_stream(path) else Path(os.path.realpath(path)).parent
    with atomic_write(path) as file, tempfile.TemporaryFile(dir=folder) as waiting:
        for row in rows:
            waiting.write(row.values.astype("<f4").tobytes())
            paths.append(row.path)
            labels.append(row.label)
        waiting.seek(0)
        layout = {"descr": "<f4", "fortran_order": False, "shape": (len(paths), len(header.names))}
        texts = {"paths": paths, "names": header.names} | (
            {"labels": labels} if header.classes else {}
        )
        with zipfile.ZipFile(file, "w") as archive:
            with archive.open("features.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(member, layout)
                shutil.copyfileobj(waiting, member)
            for name, strings in texts.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.array(strings), allow_pickle=False)


def _csv(path: Path, header: Header, rows: Iterable[FeatureRow]) -> None:
    numbers = f",{_NUMBER}" * len(header.names) + "\r\n"
    leading, path_cell = 2 if header.classes else 1, path_cells(path)
    with atomic_write(path) as file:
        headings = [*("path", "label")[:leading], *map(text_cell, header.names)]
        write_csv(file, [headings], [*header.names, *header.classes, *map(path_cell, header.paths)])
        for row in rows:
            # Only the text needs quoting, and one format call is far faster for the numbers.
            text = io.BytesIO()
            write_csv(text, [(path_cell(row.path), text_cell(row.label))[:leading]], ())
            file.write(text.getvalue()[:-2] + (numbers % tuple(row.values.tolist())).encode())


def _arff(path: Path, header: Header, rows: Iterable[FeatureRow]) -> None:
    numbers = ",".join([_NUMBER] * len(header.names))
    # SciPy knows only single quotes around an attribute's name.
    names = (_quoted(name, "'") for name in header.names)
    lines = ["@relation featfw", *(f"@attribute {name} numeric" for name in names)]
    classes = _quoted_classes(header.classes)
    if classes:
        lines.append(f"@attribute class {{{','.join(classes.values())}}}")
    with atomic_write(path) as file:
        file.write("\n".join([*lines, "@data\n"]).encode())
        for row in rows:
            label = f",{classes.get(row.label, '?')}" if classes else ""
            values = numbers % tuple(row.values.tolist())
            file.write(f"% {printable(row.path)}\n{values}{label}\n".encode())


def _quoted_classes(classes: list[str]) -> dict[str, str]:
    """Quote every class with the same mark, since SciPy expects one mark and reads no escapes."""
    text = "".join(classes)
    mark = "'" if '"' in text and "'" not in text else '"'
    return {name: _quoted(name, mark) for name in classes}


def _quoted(text: str, mark: str) -> str:
    r"""Put text in marks, and write any mark that would mislead a reader as a code like `\042`.

    Those are the enclosing mark, and one that opens a quotation, as in "rock 'n' roll", from which
    SciPy would guess the wrong mark for the whole file. Weka turns the codes back into marks.
    """
    escaped = printable(text).replace("\\", "\\\\")
    misleading = rf"""{mark}|(?<=\W)['"]"""
    return mark + re.sub(misleading, lambda found: f"\\{ord(found[0]):03o}", escaped) + mark


def _libsvm(path: Path, header: Header, rows: Iterable[FeatureRow]) -> None:
    """LIBSVM's own tools accept no comments, so the names go in a second file."""
    numbers = "".join(f" {index + 1}:{_NUMBER}" for index in range(len(header.names))) + "\n"
    codes = {name: code for code, name in enumerate(header.classes, 1)}
    paths = []
    with atomic_writes(path, legend_path(path)) as (file, legend):
        for row in rows:
            file.write(f"{codes.get(row.label, 0)}{numbers % tuple(row.values.tolist())}".encode())
            paths.append(valid_unicode(row.path))
        labels = {code: valid_unicode(name) for name, code in codes.items()}
        legend.write(json.dumps({"names": header.names, "labels": labels, "paths": paths}).encode())
