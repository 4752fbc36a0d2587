"""From a table of paths and labels to samples."""

import logging
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from featfw.samples.folders.names import Role, class_key, first_spellings, tidy, whole_number
from featfw.samples.table import NO_LABEL, LeftOut, OtherCells, Samples
from featfw.samples.tables import columns
from featfw.samples.tables.locate import locate
from featfw.samples.tables.sheet import Heading, Sheet, open_sheet
from featfw.support.errors import UsageError
from featfw.support.text import counted, listed

log = logging.getLogger("featfw")

# featfw puts this mark before text that a spreadsheet would run as a formula.
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
# R, pandas, databases and spreadsheets write these for no value. `None` may well be a class.
_NO_VALUE = re.compile(r"|NA|<NA>|NaN|nan|NAN|\\N|(?i:null|#?n/a)|#[A-Z/0]+[!?]")
_MOST_NAMED = 5


class Columns(NamedTuple):
    """The options that say how to read a table."""

    image_folder: str | Path | None = None
    path_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None


class _Row(NamedTuple):
    number: int
    name: str
    path: str | None
    label: str
    role: Role
    group: str
    other_cells: OtherCells | None


def read_label_table(
    table: str | Path,
    options: Columns,
    *,
    labelled: bool = True,
    boxed: bool = False,
    every_part: bool = False,
    keep_other_cells: bool = False,
) -> Samples:
    """Return the photos of a table. Its test part, or else its validation part, is `tested`.

    With `every_part` both are. If the photos need not be `labelled`, all rows are kept.
    If they are `boxed`, their boxes are read elsewhere, and may have the labels.
    """
    path, labelled = Path(table).expanduser(), labelled and not boxed
    listed_rows = _read_rows(path, options, labelled, boxed, every_part, keep_other_cells)
    rows, missing, unlabelled = [], [], []
    for row in listed_rows:
        if row.path is None:
            missing.append(
                LeftOut(row.name, f"row {row.number} of {path} names no file that exists")
            )
        elif labelled and not row.label:
            unlabelled.append(LeftOut(row.path, f"row {row.number} of {path} has no label"))
        else:
            rows.append(row)
    _report(path, missing, unlabelled)
    rows = _each_file_once(path, rows)
    if labelled:
        _check_one_label_each(path, rows)
        rows = _used_parts(path, rows, every_part)
    if options.group_column is not None:
        _check_groups(path, rows, options.group_column)

    spellings = first_spellings([row.label for row in rows if row.label])
    numbers = {key: number for number, key in enumerate(sorted(spellings))} | {"": NO_LABEL}
    return Samples.of(
        [str(row.path) for row in rows],
        [spellings[key] for key in sorted(spellings)],
        [numbers[class_key(row.label)] for row in rows],
        tested=[row.role != "train" for row in rows],
        declared=None if options.group_column is None else [row.group for row in rows],
        other_cells=[row.other_cells for row in rows],
        left_out=missing + unlabelled,
    )


def _read_rows(
    path: Path,
    options: Columns,
    labelled: bool,
    boxed: bool,
    every_part: bool,
    keep_other_cells: bool,
) -> list[_Row]:
    paths = Heading("photos", columns.PATHS, "--path-column", options.path_column)
    labels = Heading("labels", columns.LABELS, "--label-column", options.label_column)
    groups = Heading("groups", "(?!)", "--group-column", options.group_column)
    with open_sheet(path, [paths, labels]) as sheet:
        if columns.is_written_by_featfw(sheet):  # Its other columns are only carried along.
            paths = paths._replace(given=paths.given or "path")
            labels = labels._replace(given=labels.given or "label")
        photos = columns.photo_columns(sheet, paths)
        if (has_boxes := bool(columns.box_columns(sheet))) and not boxed:
            raise UsageError(
                f"{path} has boxes, which would be ignored. To use them, add --boxes {path}. "
                "To use the whole pictures, remove the boxes' columns."
            )
        taken = *photos, *sheet.matching(labels)
        splits = [column for column in columns.split_columns(sheet) if column not in taken]
        numbers: list[int] = []
        wanted = *taken, *splits, *sheet.matching(groups)
        cells: dict[int, list[str]] = {column: [] for column in wanted}
        for number, row in sheet.rows():
            numbers.append(number)
            for column, kept in cells.items():
                kept.append(row[column].strip())
        if not numbers:
            raise UsageError(f"{path} has no rows below its header.")

        photo, files = locate(sheet, {c: cells[c] for c in photos}, options.image_folder)
        label_texts = group_texts = [""] * len(numbers)
        # A table of only the tested photos must not pass for the whole split.
        used = [photo] if every_part else [photo, *splits]
        is_named = labels.given and not boxed
        if labelled or is_named or (sheet.matching(labels) and not has_boxes):
            used.append(label := columns.only_column(sheet, labels, cells))
            label_texts = list(map(label_of, cells[label]))
        if groups.given is not None:
            group_texts = cells[columns.only_column(sheet, groups, cells)]
        roles = _roles(sheet, numbers, {column: cells[column] for column in splits})
        others = _other_cells(sheet, used) if keep_other_cells else [None] * len(numbers)
    fields = numbers, cells[photo], files, label_texts, roles, group_texts, others
    return list(map(_Row, *fields, strict=True))


def label_of(cell: str) -> str:
    """Return the label that a cell holds, or "" if it stands for no value."""
    return "" if _NO_VALUE.fullmatch(cell) else whole_number(tidy(_FORMULA_GUARD.sub("", cell)))


def _other_cells(sheet: Sheet, used: list[int]) -> Sequence[OtherCells | None]:
    others = columns.other_columns(sheet, used)
    headings = tuple(others.values())
    return [OtherCells.of(headings, [row[c] for c in others]) for _, row in sheet.rows()]


def _roles(sheet: Sheet, numbers: list[int], splits: dict[int, list[str]]) -> list[Role]:
    """Return each row's part, as the columns that may hold the split give it."""
    found: dict[str, list[Role]] = {}
    for column, cells in splits.items():
        heading = sheet.headings[column]
        roles = {text: columns.role_of(text, heading) for text in set(cells)}
        divides = "train" in roles.values() and {"test", "val"} & set(roles.values())
        if not any(cells) or not (divides or columns.SPLIT.matches(heading)):
            continue
        for number, text in zip(numbers, cells, strict=True):
            if roles[text] is None:
                raise UsageError(
                    f"Row {number} of {sheet.path} has '{text}' under {heading}. "
                    "Write train, test or val there, or remove that column."
                )
        found[f"{heading} (column {column + 1})"] = [roles[text] or "train" for text in cells]
    if len(set(map(tuple, found.values()))) > 1:
        raise UsageError(
            f"In {sheet.path}, {listed(list(found))} give different splits. Keep only one of them."
        )
    return next(iter(found.values()), ["train"] * len(numbers))


def _report(table: Path, missing: list[LeftOut], unlabelled: list[LeftOut]) -> None:
    for name, reason in missing[:_MOST_NAMED]:
        log.warning("Skipping '%s': %s.", name, reason)
    if len(missing) > _MOST_NAMED:
        log.warning("Skipping %s.", counted(len(missing) - _MOST_NAMED, "more missing file"))
    if unlabelled:
        count = counted(len(unlabelled), "row")
        log.warning("Leaving out %s of %s without a label (empty, or such as NA).", count, table)


def _each_file_once(table: Path, rows: list[_Row]) -> list[_Row]:
    """A file that is listed in two parts stays in both, and is later found to be a copy."""
    firsts: dict[str, _Row] = {}
    kept: dict[tuple[str, Role], _Row] = {}
    for row in rows:
        file = os.path.abspath(str(row.path))  # noqa: PTH100 (pathlib would keep any "..")
        first = firsts.setdefault(file, row)
        for what, one, other in (
            ("labels", first.label, row.label),
            ("groups", first.group, row.group),
        ):
            if class_key(one) != class_key(other):
                remedy = "Keep one."
                if first.name != row.name:
                    remedy += (
                        f" If '{first.name}' and '{row.name}' are two photos, correct --images."
                    )
                raise UsageError(
                    f"Rows {first.number} and {row.number} of {table} give {row.path} different "
                    f"{what}, '{one}' and '{other}'. {remedy}"
                )
        kept.setdefault((file, row.role), row)
    return list(kept.values())


def _check_one_label_each(table: Path, rows: list[_Row]) -> None:
    """Refuse lists of labels. A name may hold commas and spaces, unless they join other labels."""
    firsts = {class_key(row.label): row for row in reversed(rows)}
    for key, row in reversed(firsts.items()):
        is_list = re.search(r"\S\s*[;|]\s*\S|^[\[{(].*,.*[\]})]$", key)
        joins_by_commas = "," in key and any(part.strip() in firsts for part in key.split(","))
        joins_by_spaces = " " in key and all(word in firsts for word in key.split())
        if is_list or joins_by_commas or joins_by_spaces:
            raise UsageError(
                f"Row {row.number} of {table} has several labels, '{row.label}', and a photo has "
                "one label. Keep one in each cell; if this is one name, join it with hyphens."
            )


def _check_groups(table: Path, rows: list[_Row], heading: str) -> None:
    ungrouped = [row for row in rows if _NO_VALUE.fullmatch(row.group)]
    if ungrouped and 2 * len(ungrouped) >= len(rows):
        raise UsageError(
            f"Of the {counted(len(rows), 'row')} of {table}, {len(ungrouped):,} are without a "
            f"group under {heading}, such as row {ungrouped[0].number}. Merged cells are saved "
            "like that. Write the group on every row."
        )
    if empty := sum(not row.group for row in rows):
        log.warning("%s has %s without a group; each stands alone.", table, counted(empty, "row"))


def _used_parts(table: Path, rows: list[_Row], every_part: bool) -> list[_Row]:
    parts = {"train", "test"}
    if every_part or not any(row.role == "test" for row in rows):
        parts.add("val")
    used = [row for row in rows if row.role in parts]
    if unused := len(rows) - len(used):
        count = counted(unused, "row")
        log.info("Not using %s of %s outside its training and test parts.", count, table)
    return used
