"""Writing features for other tools, a row at a time. docs/formats.md describes each format."""

import io
import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from featfw.output.csv_tables import path_cell, text_cell, write_csv
from featfw.support.arrays import Array
from featfw.support.atomic import atomic_write
from featfw.support.errors import UsageError
from featfw.support.text import printable, valid_unicode


class Header(NamedTuple):
    """The features' names, and the classes that the folders give, if any."""

    names: list[str]
    classes: list[str]


class FeatureRow(NamedTuple):
    """One image. Its label is "" if no folder gives one."""

    path: str
    label: str
    values: Array


Writer: TypeAlias = Callable[[Path, Header, Iterable[FeatureRow]], None]

_NUMBER = "%.9g"  # Nine digits give back any float32 exactly.


def writer_for(path: Path) -> Writer:
    """Return the writer for a file name's ending."""
    writers = {".npz": _npz, ".csv": _csv, ".arff": _arff, ".libsvm": _libsvm}
    if path.suffix.lower() not in writers:
        raise UsageError(f"Cannot tell the format of {path}. End it in {', '.join(writers)}.")
    return writers[path.suffix.lower()]


def _npz(path: Path, header: Header, rows: Iterable[FeatureRow]) -> None:
    paths, labels = [], []
    # An array's header holds its length, which is known only at the end. The rows wait on disk.
    with atomic_write(path) as file, tempfile.TemporaryFile(dir=Path(file.name).parent) as waiting:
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
    leading = 2 if header.classes else 1
    with atomic_write(path) as file:
        write_csv(file, [[*("path", "label")[:leading], *map(text_cell, header.names)]])
        for row in rows:
            # Only the text needs quoting, and one format call is far faster for the numbers.
            text = io.BytesIO()
            write_csv(text, [(path_cell(row.path), text_cell(row.label))[:leading]])
            file.write(text.getvalue()[:-2] + (numbers % tuple(row.values.tolist())).encode())


def _arff(path: Path, header: Header, rows: Iterable[FeatureRow]) -> None:
    numbers = ",".join([_NUMBER] * len(header.names))
    lines = ["@relation featfw", *(f"@attribute {_quoted(name)} numeric" for name in header.names)]
    if header.classes:
        lines.append(f"@attribute class {{{','.join(map(_quoted, header.classes))}}}")
    with atomic_write(path) as file:
        file.write("\n".join([*lines, "@data\n"]).encode())
        for row in rows:
            label = f",{_quoted(row.label) if row.label else '?'}" if header.classes else ""
            values = numbers % tuple(row.values.tolist())
            file.write(f"% {printable(row.path)}\n{values}{label}\n".encode())


def _quoted(text: str) -> str:
    escaped = printable(text).replace("\\", "\\\\")
    if "'" in escaped and '"' not in escaped:
        return f'"{escaped}"'
    return "'" + escaped.replace("'", "\\'") + "'"


def _libsvm(path: Path, header: Header, rows: Iterable[FeatureRow]) -> None:
    """LIBSVM's own tools accept no comments, so the names go in a second file."""
    numbers = "".join(f" {index + 1}:{_NUMBER}" for index in range(len(header.names))) + "\n"
    codes = {name: code for code, name in enumerate(header.classes, 1)}
    paths = []
    with atomic_write(f"{path}.json") as legend, atomic_write(path) as file:
        for row in rows:
            file.write(f"{codes.get(row.label, 0)}{numbers % tuple(row.values.tolist())}".encode())
            paths.append(valid_unicode(row.path))
        labels = {code: valid_unicode(name) for name, code in codes.items()}
        legend.write(json.dumps({"names": header.names, "labels": labels, "paths": paths}).encode())
        legend.flush()
