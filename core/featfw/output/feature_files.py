"""Writing features for other tools, a row at a time. docs/formats.md describes each format."""

import io
import json
import os
import re
import shutil
import tempfile
import zipfile
from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from importlib.util import find_spec
from itertools import batched
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from featfw.images.regions import Box
from featfw.output.csv_tables import path_cells, place_headings, text_cell, write_csv
from featfw.samples.splits import MAX_CLASSES
from featfw.support.arrays import Array
from featfw.support.atomic import atomic_write, atomic_writes
from featfw.support.errors import UsageError, missing_extra
from featfw.support.streams import is_stream
from featfw.support.text import printable, valid_unicode


class Header(NamedTuple):
    """The features' names, the classes, if any, in the order of their numbers, and all paths."""

    names: list[str]
    classes: list[str]
    paths: Sequence[str]
    of_regions: bool = False


class FeatureRow(NamedTuple):
    """One image, or one region. Its label is "" if it has none."""

    path: str
    label: str
    values: Array
    box: Box | None = None


class Format(NamedTuple):
    """How features are written, whether classes go by number, and whether a legend goes beside."""

    write: Callable[[Path, Header, Iterable[FeatureRow]], None]
    numbers_classes: bool = False
    has_legend: bool = False


_NUMBER = "%.9g"  # Nine digits give back any float32 exactly.
# A row group of a Parquet file has at most so many rows and values.
_GROUP_ROWS, _GROUP_VALUES = 2**16, 2**24


def format_of(path: Path) -> Format:
    """Return the format that a file name's ending stands for."""
    formats = {
        ".npz": Format(_npz),
        ".csv": Format(_csv),
        ".parquet": Format(_parquet),
        ".arff": Format(_arff, numbers_classes=True),
        ".libsvm": Format(_libsvm, numbers_classes=True, has_legend=True),
    }
    if path.suffix.lower() not in formats:
        raise UsageError(f"Cannot tell the format of {path}. End it in {', '.join(formats)}.")
    if path.suffix.lower() == ".parquet" and find_spec("pyarrow") is None:
        raise missing_extra("Parquet needs pyarrow", "parquet")
    return formats[path.suffix.lower()]


def legend_path(path: Path) -> Path:
    """Return the name of the file that explains a LIBSVM file's numbers."""
    return Path(f"{path}.json")


def _npz(path: Path, header: Header, rows: Iterable[FeatureRow]) -> None:
    paths, labels, boxes = [], [], array("q")
    # An array's header holds its length, which is known only at the end. The rows wait on disk.
    folder = None if is_stream(path) else Path(os.path.realpath(path)).parent
    with atomic_write(path) as file, tempfile.TemporaryFile(dir=folder) as waiting:
        for row in rows:
            waiting.write(row.values.astype("<f4").tobytes())
            paths.append(row.path)
            labels.append(row.label)
            boxes.extend(row.box or ())
        waiting.seek(0)
        layout = {"descr": "<f4", "fortran_order": False, "shape": (len(paths), len(header.names))}
        others: dict[str, ArrayLike] = {"paths": paths, "names": header.names}
        others |= ({"labels": labels} if header.classes else {}) | _box_columns(header, boxes)
        with zipfile.ZipFile(file, "w") as archive:
            with archive.open("features.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array_header_1_0(member, layout)
                shutil.copyfileobj(waiting, member)
            for name, column in others.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, np.array(column), allow_pickle=False)


def _csv(path: Path, header: Header, rows: Iterable[FeatureRow]) -> None:
    numbers = f",{_NUMBER}" * len(header.names) + "\r\n"
    path_cell = path_cells(path)

    # Only the text needs quoting, and one format call is far faster for the numbers.
    @lru_cache(maxsize=MAX_CLASSES)
    def quoted(cell_of: Callable[[str], str], text: str) -> bytes:
        write_csv(line := io.BytesIO(), [("", cell_of(text))], ())
        return line.getvalue()[1:-2]

    with atomic_write(path) as file:
        headings = list(place_headings(header.of_regions))
        if header.classes:
            headings.append("label")
        headings += map(text_cell, header.names)
        write_csv(file, [headings], [*header.names, *header.classes, *map(path_cell, header.paths)])
        for row in rows:
            box = b",%d,%d,%d,%d,%d" % row.box if row.box else b""
            label = b"," + quoted(text_cell, row.label) if header.classes else b""
            values = (numbers % tuple(row.values.tolist())).encode()
            file.write(quoted(path_cell, row.path) + box + label + values)


def _parquet(path: Path, header: Header, rows: Iterable[FeatureRow]) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = dict.fromkeys(place_headings(header.of_regions), pa.int64()) | {"path": pa.string()}
    types |= {"label": pa.string()} if header.classes else {}
    schema = pa.schema(types | dict.fromkeys(header.names, pa.float32()))
    group_rows = max(1, min(_GROUP_ROWS, _GROUP_VALUES // len(header.names)))
    text_columns = list(types.keys() & {"path", "label"})
    with (
        atomic_write(path) as file,
        ParquetWriter(file, schema, use_dictionary=text_columns) as writer,
    ):
        for group in batched(rows, group_rows, strict=False):
            columns: list[Any] = [[valid_unicode(row.path) for row in group]]
            columns += _box_columns(header, [row.box for row in group]).values()
            if header.classes:
                columns.append([valid_unicode(row.label) or None for row in group])
            columns += list(np.array([row.values for row in group], np.float32, order="F").T)
            writer.write_table(pa.table(columns, schema=schema))


def _box_columns(header: Header, boxes: Any) -> dict[str, Array]:
    """Return `region`, `x`, `y`, `width` and `height`, if the rows are regions."""
    if not header.of_regions:
        return {}
    return dict(zip(Box._fields, np.reshape(boxes, (-1, len(Box._fields))).T, strict=True))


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
            box = " region={} x={} y={} width={} height={}".format(*row.box) if row.box else ""
            file.write(f"% {printable(row.path)}{box}\n{values}{label}\n".encode())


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
    paths, boxes = [], array("q")
    with atomic_writes(path, legend_path(path)) as (file, legend):
        for row in rows:
            file.write(f"{codes.get(row.label, 0)}{numbers % tuple(row.values.tolist())}".encode())
            paths.append(valid_unicode(row.path))
            boxes.extend(row.box or ())
        labels = {code: valid_unicode(name) for name, code in codes.items()}
        places = {name: column.tolist() for name, column in _box_columns(header, boxes).items()}
        described = {"names": header.names, "labels": labels, "paths": paths, **places}
        legend.write(json.dumps(described).encode())
