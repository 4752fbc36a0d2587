"""Which column of a table holds what. In doubt it stops, and says how to choose."""

import re
from collections.abc import Sequence

from featfw.images.regions import Box
from featfw.samples.folders.names import Role, plain_role
from featfw.samples.tables.locate import names_a_picture
from featfw.samples.tables.sheet import Heading, Sheet
from featfw.support.errors import UsageError
from featfw.support.text import listed

PATHS = "((image|img|photo|picture)s?)?((file)?(path|name|id)s?|files?)|(image|img|photo|picture)s?"
LABELS = "(labels?|class(es)?|category|categories)(name)?|classlabel|target"
SPLIT = Heading("parts", "split|subset|partition", "")

# The ways to give a box: by a corner and its size, or by two corners.
BOX_BY_SIZE = (
    "(bbox|box)?(x|left)",
    "(bbox|box)?(y|top)",
    "(bbox|box)?(width|w)",
    "(bbox|box)?(height|h)",
)
BOX_BY_CORNERS = (
    "xmin|minx|x1|left",
    "ymin|miny|y1|top",
    "xmax|maxx|x2|right",
    "ymax|maxy|y2|bottom",
)

_YES, _NO = ("true", "1", "1.0", "yes"), ("false", "0", "0.0", "no")
# These follow `path` and `label` in the tables that featfw writes.
_ANSWERS = re.compile(r"predicted|probability(\[.*\])?|error|familiarity")


def is_written_by_featfw(sheet: Sheet) -> bool:
    """Return whether the table starts as those of `predict` and `--predictions` do."""
    first = [heading for heading in sheet.headings if heading not in Box._fields][:3]
    return first in (["path", "label", "predicted"], ["path", "label", "probability"])


def photo_columns(sheet: Sheet, heading: Heading) -> list[int]:
    """Return the columns that could hold the photos. Those with a fitting heading come first."""
    found = sheet.matching(heading)
    has_header = sheet.matching(heading._replace(given=None))
    if not has_header and any(map(names_a_picture, " ".join(sheet.headings).split())):
        layout = "no header" if len(sheet.headings) > 1 else "no header and only one column"
        raise UsageError(
            f"{sheet.path} has {layout}. Write it as CSV, with a comma between each photo and its "
            "label, under a first line such as path,label."
        )
    if not found or (heading.given is not None and len(found) > 1):
        raise _no_one_column(sheet, heading, found)
    if heading.given is None and all(_are_numbers(sheet.first_cells[c]) for c in found):
        # These may only count the rows, while the photos stand under a heading such as `url`.
        found += [
            c for c, cells in enumerate(sheet.first_cells) if any(map(names_a_picture, cells))
        ]
    return found


def naming_column(sheet: Sheet, heading: Heading) -> int:
    """Return the one column that names the photos, going by its cells where several could."""
    found = photo_columns(sheet, heading)
    named = [c for c in found if any(map(names_a_picture, sheet.first_cells[c]))] or found
    if len(named) > 1:
        raise _no_one_column(sheet, heading, named)
    return named[0]


def only_column(sheet: Sheet, heading: Heading, cells: dict[int, list[str]]) -> int:
    """Return the one column with such a heading. Among several, empty ones do not count."""
    found = sheet.matching(heading)
    found = [column for column in found if any(cells[column])] or found
    if len(found) != 1:
        raise _no_one_column(sheet, heading, found)
    return found[0]


def box_columns(sheet: Sheet) -> dict[str, int]:
    """Return the four columns that hold a box, under their patterns; or none.

    Corners come first, since a width and a height beside them are the picture's.
    """
    for patterns in (BOX_BY_CORNERS, BOX_BY_SIZE):
        found = {each: sheet.matching(Heading("boxes", each, "")) for each in patterns}
        if all(found.values()):
            if twice := next((each for each in found.values() if len(each) > 1), None):
                names = listed([sheet.headings[column] for column in twice])
                raise UsageError(f"In {sheet.path}, {names} could each be a box's. Rename one.")
            return {pattern: columns[0] for pattern, columns in found.items()}
    return {}


def split_columns(sheet: Sheet) -> list[int]:
    """Return the columns that are headed like a split, or else those that read like one."""

    def reads_like_a_split(heading: str, cells: Sequence[str]) -> bool:
        named = {text for text in set(cells) if role_of(text, heading)}
        return 2 * sum(text in named for text in cells) > len(cells)

    if headed := sheet.matching(SPLIT):
        return headed
    columns = enumerate(zip(sheet.headings, sheet.first_cells, strict=True))
    return [column for column, (heading, cells) in columns if reads_like_a_split(heading, cells)]


def role_of(cell: str, heading: str) -> Role | None:
    """Return the part that a cell names, or that it affirms under a heading such as `is_valid`."""
    asked = plain_role(heading[2:]) if heading.lower().startswith("is") else None
    if asked and cell.lower() in _YES:
        return asked
    if asked and cell.lower() in _NO:
        return "test" if asked == "train" else "train"
    return plain_role(cell) if cell[:1].isalpha() else None


def other_columns(sheet: Sheet, used: Sequence[int]) -> dict[int, str]:
    """Return the columns that `--predictions` carries over, each with a heading of its own."""
    own = is_written_by_featfw(sheet)
    others, taken = {}, {"path", "label", "predicted", "probability"}
    for column, heading in enumerate(sheet.headings):
        if column not in used and not (own and _ANSWERS.fullmatch(heading)):
            others[column] = f"{heading} ({column + 1})" if heading.lower() in taken else heading
            taken.add(heading.lower())
    return others


def _are_numbers(cells: Sequence[str]) -> bool:
    return all(re.fullmatch(r"[\d.]*", cell) for cell in cells)


def _no_one_column(sheet: Sheet, heading: Heading, found: list[int]) -> UsageError:
    names, remedy = [sheet.headings[c] for c in found], f"Name one with {heading.option}."
    flags = [cells for cells in sheet.first_cells if {c.lower() for c in cells} <= {*_YES, *_NO}]
    if found:
        problem = f"{listed(names)} could each hold the {heading.holds}"
        if any(len(sheet.matching(heading._replace(given=name))) > 1 for name in names):
            remedy = "Rename one of them."
    elif heading.given is not None:
        problem = f"there is no column '{heading.given}'"
    elif heading.holds == "labels" and len(flags) == len(sheet.headings) - 1 > 1:
        problem = "each class has a column of 0 and 1 (one-hot), and featfw reads one of names"
        remedy = "Add a column headed label, with the name of each photo's class."
    else:
        problem = f"no heading says which column holds the {heading.holds}"
        remedy += " If the table has no header, add one such as path,label."
    columns = listed([text for text in sheet.headings if text], most=30)
    return UsageError(f"In {sheet.path}, {problem}. Its columns are {columns}. {remedy}")
