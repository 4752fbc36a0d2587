"""The rows and columns of a CSV or TSV file, however a spreadsheet saved it."""

import csv
import logging
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

from featfw.samples.folders.names import class_key
from featfw.support.errors import UsageError

log = logging.getLogger("featfw")

TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".tab", ".txt"})
MAX_TABLE_MB = 500

_WORKBOOK_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods", ".numbers"})
_WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
_OTHER_LAYOUTS = {
    ".json": "JSON",
    ".jsonl": "JSON Lines",
    ".ndjson": "JSON Lines",
    ".parquet": "Parquet",
}
_DELIMITERS = ",;\t"
_TITLE_LINES = 50
_FIRST_ROWS = 200
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")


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


@dataclass(frozen=True)
class Sheet:
    """A table's text, which is split into cells only as it is read."""

    path: Path
    text: str
    title_lines: int
    delimiter: str
    has_quoting: bool = True

    @cached_property
    def headings(self) -> list[str]:
        """The cells of the header."""
        return [cell.strip() for cell in next(self._records())[1]]

    @cached_property
    def first_cells(self) -> list[list[str]]:
        """For each column, its cells in the first rows, which show what kind of thing it holds."""
        rows = [cells for _, cells in islice(self.rows(), _FIRST_ROWS)]
        return [[row[column].strip() for row in rows] for column in range(len(self.headings))]

    def matching(self, heading: Heading) -> list[int]:
        """Return the columns with such a heading."""
        return [column for column, text in enumerate(self.headings) if heading.matches(text)]

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that is not empty: its number in a spreadsheet, and its cells."""
        width = len(self.headings)
        for number, cells in islice(self._records(), 1, None):
            if any(map(str.strip, cells[width:])):
                raise UsageError(
                    f"Row {number} of {self.path} has more cells than the header. "
                    f"Put double quotes around any text that holds {self.delimiter!r}."
                )
            cells = cells[:width] + [""] * (width - len(cells))
            if "\n" in "".join(cells) and any(map(self._holds_rows, cells)):
                raise self._bad_quotes(number, "a quote in it runs on over the next rows")
            # Joined files repeat their header.
            is_header = all(map(str.__eq__, map(str.strip, cells), self.headings, strict=True))
            if any(map(str.strip, cells)) and not is_header:
                yield number, cells

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        lines, number = islice(_lines(self.text), self.title_lines, None), self.title_lines + 1
        try:
            # Without `strict`, a quote that is never closed would swallow the rows after it.
            for cells in csv.reader(
                lines,
                delimiter=self.delimiter,
                quoting=csv.QUOTE_MINIMAL if self.has_quoting else csv.QUOTE_NONE,
                skipinitialspace=True,
                strict=True,
            ):
                yield number, cells
                number += 1
        except csv.Error as error:
            raise self._bad_quotes(number, str(error)) from error

    def _holds_rows(self, cell: str) -> bool:
        """Tell the rows between two lone quotes from a note, whose commas a space follows."""
        if "\n" not in cell:
            return False
        if self.delimiter == "\t":
            return "\t" in cell
        delimiters = re.findall(f"{self.delimiter}(?!\n? )", cell)
        return len(delimiters) >= len(self.headings) - 1 or cell.rstrip().endswith(self.delimiter)

    def _bad_quotes(self, number: int, problem: str) -> UsageError:
        return UsageError(
            f"Row {number} of {self.path} is not valid CSV: {problem}. Check its quotes: "
            "a cell that holds one goes in quotes, with its own written twice."
        )


def is_table(path: str | Path | None) -> bool:
    """Return whether a path is named like a table of any kind, and is no folder."""
    file, suffixes = Path(path or "").expanduser(), TABLE_SUFFIXES | _WORKBOOK_SUFFIXES
    return file.suffix.lower() in suffixes | _OTHER_LAYOUTS.keys() and not file.is_dir()


@contextmanager
def open_sheet(path: Path, expected: list[Heading]) -> Iterator[Sheet]:
    """Open a table. Its header is the first line with the most of the `expected` headings."""
    text = _text(path)
    if not text.strip():
        raise UsageError(f"{path} is empty. It needs a header, and a row for each photo.")
    lines = list(islice(_lines(text), _TITLE_LINES))

    def merit(header: tuple[int, str]) -> tuple[int, int]:
        number, delimiter = header
        cells = [cell for cell in lines[number].split(delimiter) if _bare(cell)]
        return sum(any(map(each.matches, cells)) for each in expected), min(2, len(cells))

    sheet = Sheet(path, text, *max(product(range(len(lines)), _DELIMITERS), key=merit))
    usual_limit = csv.field_size_limit(MAX_TABLE_MB * 10**6)
    try:
        if sheet.delimiter == "\t" and '"' in text:
            try:
                deque(sheet.rows(), maxlen=0)
            except UsageError:  # Spreadsheets quote the cells of a TSV, and most programs do not.
                sheet = replace(sheet, has_quoting=False)
        yield sheet
    finally:
        csv.field_size_limit(usual_limit)


def _text(path: Path) -> str:
    from ftfy import guess_bytes

    if layout := _OTHER_LAYOUTS.get(path.suffix.lower()):
        raise UsageError(f"{path} is {layout}. Save it as CSV with a header such as path,label.")
    try:
        if path.stat().st_size > MAX_TABLE_MB * 10**6:
            raise UsageError(f"{path} is over the limit of {MAX_TABLE_MB} MB. Keep fewer columns.")
        content = path.read_bytes()
        if path.suffix.lower() in _WORKBOOK_SUFFIXES or content.startswith(_WORKBOOK_STARTS):
            raise UsageError(f"{path} is a workbook. Save it as CSV, and give that file.")
        text, encoding = guess_bytes(content)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is cut short or damaged ({error}). Save it again.") from error
    if not encoding.startswith("utf"):
        remedy = "If names look wrong, save it as UTF-8."
        log.warning("Assuming that %s is in %s. %s", path, encoding.removeprefix("sloppy-"), remedy)
    return text


def _lines(text: str) -> Iterator[str]:
    """Yield the lines one by one, without byte-order marks and null characters."""
    for line in _LINE.finditer(text):
        yield line[0].rstrip("\r\n").replace("\N{BYTE ORDER MARK}", "").replace("\0", "") + "\n"


def _bare(heading: str) -> str:
    return re.sub(r"[\s_\-.\"'#*:]", "", class_key(heading))
