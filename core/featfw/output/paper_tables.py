"""The ranking of a comparison as a file: CSV, or Markdown or LaTeX to paste into a paper."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from featfw.output.ranking import AnyComparison, Column, ranking
from featfw.output.ranking_csv import write_ranking_as_csv
from featfw.support.atomic import atomic_write
from featfw.support.text import printable

RANKING_ENDINGS = (".csv", ".md", ".tex")

_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*`'"},  # After \\ or in pairs these would act.
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "≈": r"$\approx$",
    "±": r"$\pm$",
    "·": r"$\cdot$",
    "–": "--",
}


def write_ranking(path: str | Path, comparison: AnyComparison, names: Sequence[str] = ()) -> None:
    """Write the ranking in the format that the name's ending stands for; by default, CSV."""
    spell = {".md": _markdown, ".tex": _latex}.get(Path(path).suffix.lower())
    with atomic_write(path) as file:
        if spell:
            file.write("\n".join([*spell(ranking(comparison, names)), ""]).encode())
        else:
            write_ranking_as_csv(file, comparison, names)


def _rows(columns: list[Column], escape: Callable[[str], str], bold: str) -> list[tuple[str, ...]]:
    def spelled(column: Column) -> list[str]:
        heading, *cells = (escape(printable(text)) for text in (column.heading, *column.cells))
        marked = zip(cells, column.are_best, strict=True)
        return [heading, *(bold % cell if is_best else cell for cell, is_best in marked)]

    return list(zip(*map(spelled, columns), strict=True))


def _markdown(columns: list[Column]) -> list[str]:
    rows = _rows(columns, partial(re.sub, r"[\\`*_\[\]<>|&~$]", r"\\\g<0>"), "**%s**")
    rows.insert(1, tuple(":---" if each.heading == "Pipeline" else "---:" for each in columns))
    return [f"| {' | '.join(row)} |" for row in rows]


def _latex(columns: list[Column]) -> list[str]:
    escapes = str.maketrans(_LATEX)
    cells = _rows(columns, lambda text: text.translate(escapes), r"\textbf{%s}")
    heading, *rows = (" & ".join(row) + r" \\" for row in cells)
    sides = "".join("l" if each.heading == "Pipeline" else "r" for each in columns)
    start = rf"\begin{{tabular}}{{{sides}}}"
    return [start, r"\hline", heading, r"\hline", *rows, r"\hline", r"\end{tabular}"]
