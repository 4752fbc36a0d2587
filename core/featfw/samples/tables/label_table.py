"""From a table of paths and labels to samples."""

import logging
import os
import re
from pathlib import Path
from typing import NamedTuple

from featfw.samples.folders.names import Role, class_key, first_spellings, plain_role, tidy
from featfw.samples.table import NO_LABEL, LeftOut, Samples
from featfw.samples.tables.locate import Locator
from featfw.samples.tables.sheet import Heading, Sheet, read_sheet
from featfw.support.errors import UsageError
from featfw.support.text import counted

log = logging.getLogger("featfw")

_PATHS = (
    "((image|img|photo|picture)s?)?((file)?(path|name|id)s?|files?)|(image|img|photo|picture)s?"
)
_LABELS = "(labels?|class(es)?|category|categories)(name)?|target"
_SPLIT = Heading("parts", "split|subset|partition", "")
# featfw puts this mark before text that a spreadsheet would run as a formula.
_FORMULA_GUARD = re.compile(r"^'(?=[=+\-@])")
_MOST_NAMED = 5


class Columns(NamedTuple):
    """The options that say how to read a table."""

    image_folder: str | Path | None = None
    path_column: str | None = None
    label_column: str | None = None
    group_column: str | None = None


class _Row(NamedTuple):
    number: int
    path: str
    label: str
    role: Role
    group: str


def read_label_table(table: str | Path, columns: Columns, *, labelled: bool = True) -> Samples:
    """Return the photos of a table. Its test part, or else its validation part, is `tested`.

    If they need not be `labelled`, all rows are kept, and those that do not train are `tested`.
    """
    paths = Heading("photos", _PATHS, "--path-column", columns.path_column)
    labels = Heading("labels", _LABELS, "--label-column", columns.label_column)
    groups = Heading("groups", "", "--group-column", columns.group_column)
    sheet = read_sheet(Path(table).expanduser(), [paths, labels])
    names, files = _files(sheet, paths, columns.image_folder)
    has_labels = labelled or columns.label_column or sheet.matching(labels)
    label_column = sheet.column(labels, lambda c: any(sheet.cells(c))) if has_labels else None
    group_column = None if columns.group_column is None else sheet.column(groups)
    texts = [tidy(_FORMULA_GUARD.sub("", text)) for text in sheet.cells(label_column)]
    cells = zip(
        sheet.rows, names, files, texts, _roles(sheet), sheet.cells(group_column), strict=True
    )

    rows, missing, unlabelled = [], [], []
    for number, name, file, label, role, group in cells:
        if file is None:
            missing.append(LeftOut(name, f"row {number} of {sheet.path} names no file that exists"))
        elif labelled and not label:
            unlabelled.append(LeftOut(file, f"row {number} of {sheet.path} has no label"))
        else:
            rows.append(_Row(number, file, label, role, group))
    _report(sheet, missing, unlabelled)
    rows = _each_file_once(sheet, rows)
    if labelled:
        rows = _used_parts(sheet, rows)

    spellings = first_spellings([row.label for row in rows if row.label])
    numbers = {key: number for number, key in enumerate(sorted(spellings))} | {"": NO_LABEL}
    return Samples.of(
        [row.path for row in rows],
        [spellings[key] for key in sorted(spellings)],
        [numbers[class_key(row.label)] for row in rows],
        tested=[row.role != "train" for row in rows],
        declared=None if group_column is None else [row.group for row in rows],
        left_out=missing + unlabelled,
    )


def _files(
    sheet: Sheet, heading: Heading, folder: str | Path | None
) -> tuple[list[str], list[str | None]]:
    """Return the names in the column of photos, and the file of each."""
    # featfw's own tables have paths from the folder in which it ran.
    folders = [Path(folder).expanduser()] if folder else dict.fromkeys([sheet.path.parent, Path()])
    locators = list(map(Locator, folders))
    column = sheet.column(heading, lambda c: any(each.hits(sheet.cells(c)) for each in locators))
    if not (names := sheet.cells(column)):
        raise UsageError(f"{sheet.path} has no rows below its header.")
    locator = max(locators, key=lambda each: each.hits(names))
    files = list(map(locator.find, names))
    if 2 * files.count(None) > len(files):
        first = names[files.index(None)]
        raise UsageError(
            f"Of the {counted(len(files), 'photo')} in {sheet.path}, {files.count(None):,} cannot "
            f"be found, such as '{first}' at {(locator.folder / first).absolute()}. "
            "Give the folder that the paths start from with --images."
        )
    return names, files


def _roles(sheet: Sheet) -> list[Role]:
    if not (found := sheet.matching(_SPLIT)) or not any(cells := sheet.cells(found[0])):
        return ["train"] * len(sheet.rows)
    roles = {text: plain_role(text) for text in set(cells)}
    for number, text in zip(sheet.rows, cells, strict=True):
        if roles[text] is None:
            raise UsageError(
                f"Row {number} of {sheet.path} has '{text}' under {sheet.headings[found[0]]}. "
                "Write train, test or val there, or rename that column."
            )
    return [roles[text] or "train" for text in cells]


def _report(sheet: Sheet, missing: list[LeftOut], unlabelled: list[LeftOut]) -> None:
    for name, reason in missing[:_MOST_NAMED]:
        log.warning("Skipping '%s': %s.", name, reason)
    if len(missing) > _MOST_NAMED:
        log.warning("Skipping %s.", counted(len(missing) - _MOST_NAMED, "more missing file"))
    if unlabelled:
        log.warning(
            "Leaving out %s of %s without a label.", counted(len(unlabelled), "row"), sheet.path
        )


def _each_file_once(sheet: Sheet, rows: list[_Row]) -> list[_Row]:
    """A file that is listed in two parts stays in both, and is later found to be a copy."""
    firsts: dict[str, _Row] = {}
    kept: dict[tuple[str, Role], _Row] = {}
    for row in rows:
        file = os.path.abspath(row.path)  # noqa: PTH100 (pathlib would keep any "..")
        first = firsts.setdefault(file, row)
        for what, one, other in (
            ("labels", first.label, row.label),
            ("groups", first.group, row.group),
        ):
            if class_key(one) != class_key(other):
                raise UsageError(
                    f"Rows {first.number} and {row.number} of {sheet.path} give {row.path} "
                    f"different {what}, '{one}' and '{other}'. Keep one."
                )
        kept.setdefault((file, row.role), row)
    return list(kept.values())


def _used_parts(sheet: Sheet, rows: list[_Row]) -> list[_Row]:
    held_out = "test" if any(row.role == "test" for row in rows) else "val"
    used = [row for row in rows if row.role in ("train", held_out)]
    if unused := len(rows) - len(used):
        log.info(
            "Not using %s of %s outside its training and test parts.",
            counted(unused, "row"),
            sheet.path,
        )
    return used
