"""CSV in which users' names stay text, even in a spreadsheet."""

import codecs
import csv
import io
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, BinaryIO

from featfw.images.region import box_of
from featfw.images.regions import Box
from featfw.support.atomic import AnyPath, expand_home
from featfw.support.streams import is_stream
from featfw.support.text import valid_unicode

if TYPE_CHECKING:
    from featfw.evaluation.results import Result
    from featfw.learning.prediction import Prediction
    from featfw.search.duplicates import Duplicates
    from featfw.search.similar.searcher import Searches

_FORMULA = re.compile(r"[\t\r\n]|\s*(?:[=@]|[+-](?!\d+([.,]\d+)?([eE][+-]?\d+)?\Z))")


def text_cell(text: object) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    cell = valid_unicode(text)
    return f"'{cell}" if _FORMULA.match(cell) else cell


def path_cells(table: AnyPath | None) -> Callable[[str], str]:
    """Return what spells paths for a table, which is None for standard output.

    A table's paths start from its own folder. So outside the current one they are made absolute.
    A path that a spreadsheet would run as a formula gets `./`, so that it still names the file.
    """
    file = None if table is None else expand_home(table)
    is_elsewhere = file and not is_stream(file) and not file.parent.samefile(os.curdir)
    start = os.getcwd() if is_elsewhere else ""  # noqa: PTH109 (no Path object per image)

    def cell(path: str) -> str:
        if start and os.path.lexists(path):  # An image that is no file keeps its name.
            path = os.path.join(start, path)  # noqa: PTH118
        return valid_unicode(f".{os.sep}{path}" if _FORMULA.match(path) else path)

    return cell


def write_csv(file: BinaryIO, rows: Iterable[Sequence[object]], names: Iterable[object]) -> None:
    """Write rows as UTF-8. `names` are the user's paths and classes that the file will hold.

    Excel reads UTF-8 only after a byte-order mark, which some other readers take for text. So only
    a file that needs the mark gets it, and never a pipe or a file that is being added to.
    """
    if _is_empty_file(file) and not all(valid_unicode(name).isascii() for name in names):
        file.write(codecs.BOM_UTF8)
    text = io.TextIOWrapper(file, "utf-8", newline="", write_through=True)
    try:
        csv.writer(text).writerows(rows)
    finally:
        text.detach()  # The file stays open.


def write_tested_photos(file: BinaryIO, result: Result, table: AnyPath) -> None:
    """Write a row for each tested photo, the least believable label first.

    It is a label table too, so the other columns of the table that was read come along.
    """
    setting, scores = result.setting, result.test.per_photo
    paths, others = list(map(path_cells(table), setting.test_paths)), setting.tested.other_cells
    classes = list(map(text_cell, setting.classes))
    tables = dict.fromkeys(cells.headings for cells in others if cells)
    carried = list(dict.fromkeys(heading for headings in tables for heading in headings))

    def rows() -> Iterator[Sequence[object]]:
        columns = _probability_columns(setting.classes)
        places = place_headings(setting.tested.has_regions)
        yield *places, "label", "predicted", "probability", *map(text_cell, carried), *columns
        for row in scores.least_believable.tolist():
            shares = [f"{share:.6f}" for share in scores.probabilities[row].tolist()]
            label, predicted = scores.labels[row], scores.predicted[row]
            given = others[row].by_heading if others[row] else {}
            cells = (text_cell(given.get(heading, "")) for heading in carried)
            answer = classes[predicted], shares[predicted]
            box = box_of(setting.tested.sources[row]) or ()
            yield paths[row], *box, classes[label], *answer, *cells, *shares

    texts = [*paths, *setting.classes, *carried, *(cells.joined for cells in others if cells)]
    write_csv(file, rows(), texts)


def write_duplicates(file: BinaryIO, found: Duplicates, table: AnyPath | None = None) -> None:
    """Write a row for each photo that has a copy."""
    path_cell = path_cells(table)
    rows = [
        (number, path_cell(c.path), c.relation, c.width, c.height, c.file_size, c.reason)
        for number, group in enumerate(found.groups, 1)
        for c in group
    ]
    header = "group", "path", "relation", "width", "height", "bytes", "reason"
    write_csv(file, [header, *rows], (row[1] for row in rows))


def write_searches(file: BinaryIO, found: Searches, table: AnyPath | None = None) -> None:
    """Write a row for each match of each query."""
    path_cell = cache(path_cells(table))

    def rows() -> Iterator[Sequence[object]]:
        yield "query", "rank", "path", "distance"
        for query, matches, is_text in found.searches:
            cell = text_cell(query) if is_text else path_cell(query)
            for rank, (path, distance) in enumerate(matches, 1):
                yield cell, rank, path_cell(path), f"{distance:.7g}"

    matched = (match.path for search in found.searches for match in search.matches)
    write_csv(file, rows(), map(path_cell, {*(s.query for s in found.searches), *matched}))


def _is_empty_file(file: BinaryIO) -> bool:
    with suppress(OSError):  # A stream in memory has no descriptor.
        status = os.fstat(file.fileno())
        return stat.S_ISREG(status.st_mode) and not status.st_size
    return False


def write_predictions(
    file: BinaryIO,
    predictions: Iterable[Prediction],
    paths: Sequence[str],
    classes: Sequence[object],
    *,
    all_classes: bool,
    of_regions: bool = False,
    table: AnyPath | None = None,
) -> None:
    """Write a row for each prediction, as it comes. `paths` are those that will come."""
    columns = _probability_columns(classes) if all_classes else []
    label_cell, path_cell = cache(text_cell), lru_cache(1)(path_cells(table))

    def rows() -> Iterator[Sequence[object]]:
        yield *place_headings(of_regions), "label", "probability", "error", "familiarity", *columns
        for path, label, probability, error, probabilities, familiarity, box in predictions:
            place = path_cell(path), *(box or ())
            if error:
                yield *place, "", "", text_cell(error), "", *[""] * len(columns)
                continue
            known = "" if familiarity is None else f"{familiarity:.4f}"
            shares = () if probabilities is None else map("{:.6f}".format, probabilities.tolist())
            yield *place, label_cell(label), f"{probability:.6f}", "", known, *shares

    write_csv(file, rows(), [*map(path_cell, paths), *classes])


def place_headings(of_regions: bool) -> tuple[str, ...]:
    """Return the headings that say which photo, or which region, a row is about."""
    return ("path", *Box._fields) if of_regions else ("path",)


def _probability_columns(classes: Sequence[object]) -> list[str]:
    return [valid_unicode(f"probability[{name}]") for name in classes]
