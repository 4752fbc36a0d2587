"""The rows and columns of a CSV or TSV file, however a spreadsheet saved it."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from featfw.samples.folders.names import class_key
from featfw.support.errors import UsageError
from featfw.support.text import listed

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".tab"})
WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods", ".numbers"})
MAX_TABLE_MB = 500

_DELIMITERS = ",;\t"
_TITLE_LINES = 50
_WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


class Heading(NamedTuple):
    """A column that is looked for: its usual headings, or else the one that an option gives."""

    holds: str
    usual: str
    option: str
    given: str | None = None

    def matches(self, text: str) -> bool:
        """Return whether a heading is one of them. Case, spaces and `_` do not matter."""
        if self.given is not None:
            return _bare(text) == _bare(self.given)
        return bool(re.fullmatch(self.usual, _bare(text)))


class Sheet(NamedTuple):
    """The headings, and the rows that are not empty, each under its number in a spreadsheet."""

    path: Path
    headings: list[str]
    rows: dict[int, list[str]]

    def cells(self, column: int | None) -> list[str]:
        """Return a column's cells; for None, empty ones."""
        return ["" if column is None else row[column] for row in self.rows.values()]

    def matching(self, heading: Heading) -> list[int]:
        """Return the columns with such a heading."""
        return [column for column, text in enumerate(self.headings) if heading.matches(text)]

    def column(self, heading: Heading, serves: Callable[[int], bool] = lambda _: True) -> int:
        """Return the one column with such a heading. Among several, one that `serves` will do."""
        found = self.matching(heading)
        if len(found) > 1:
            found = [column for column in found if serves(column)] or found
        if len(found) == 1:
            return found[0]
        if found:
            problem = (
                f"{listed([self.headings[c] for c in found])} could each hold the {heading.holds}"
            )
        elif heading.given is not None:
            problem = f"there is no column '{heading.given}'"
        else:
            problem = f"no heading says which column holds the {heading.holds}"
        columns = listed([text for text in self.headings if text], most=30)
        raise UsageError(
            f"In {self.path}, {problem}. Its columns are {columns}. Name one with {heading.option}."
        )


def is_table(path: str | Path | None) -> bool:
    """Return whether a path is named like a table or a workbook, and is no folder."""
    file = Path(path or "").expanduser()
    return file.suffix.lower() in TABLE_SUFFIXES | WORKBOOK_SUFFIXES and not file.is_dir()


def read_sheet(path: Path, expected: list[Heading]) -> Sheet:
    """Read a table. Its header is the first line with the most of the `expected` headings."""
    lines = io.StringIO(_text(path), newline=None).readlines()

    def merit(number: int) -> tuple[int, int]:
        cells = [cell for cell in re.split(f"[{_DELIMITERS}]", lines[number]) if _bare(cell)]
        found = sum(any(map(heading.matches, cells)) for heading in expected)
        return found, min(2, len(cells))

    if not any(line.strip() for line in lines):
        raise UsageError(f"{path} is empty. It needs a header, and a row for each photo.")
    first = max(range(min(len(lines), _TITLE_LINES)), key=merit)
    delimiter = max(_DELIMITERS, key=lines[first].count)
    (_, headings), *rows = _records(path, lines[first:], delimiter, first + 1)
    sheet = Sheet(path, headings, {})
    for number, cells in rows:
        if any(cells[len(headings) :]):
            raise UsageError(
                f"Row {number} of {path} has more cells than the header. "
                f"Put double quotes around any text that holds {delimiter!r}."
            )
        if any(cells) and cells != headings:  # Joined files repeat their header.
            sheet.rows[number] = cells + [""] * (len(headings) - len(cells))
    return sheet


def _text(path: Path) -> str:
    from ftfy import guess_bytes

    try:
        if path.stat().st_size > MAX_TABLE_MB * 10**6:
            raise UsageError(f"{path} is over the limit of {MAX_TABLE_MB} MB. Keep fewer columns.")
        content = path.read_bytes()
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if path.suffix.lower() in WORKBOOK_SUFFIXES or content.startswith(_WORKBOOK_STARTS):
        raise UsageError(f"{path} is a workbook. Save it as CSV, and give that file.")
    return guess_bytes(content)[0].replace("\N{BYTE ORDER MARK}", "")


def _records(
    path: Path, lines: list[str], delimiter: str, number: int
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's number and its trimmed cells."""
    try:
        # A quote that is never closed would silently swallow the rows after it.
        for cells in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            yield number, [cell.strip() for cell in cells]
            number += 1
    except csv.Error as error:
        raise UsageError(
            f"Row {number} of {path} is not valid CSV: {error}. Check its quotes."
        ) from error


def _bare(heading: str) -> str:
    return re.sub(r"[\s_\-.\"'#*:]", "", class_key(heading))
