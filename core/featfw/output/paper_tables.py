"""The ranking of a comparison as a file: CSV, or Markdown or LaTeX to paste into a paper."""

import re
from pathlib import Path

from featfw.evaluation.results import Comparison
from featfw.output import wording
from featfw.output.csv_tables import write_comparison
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


def write_ranking(path: str | Path, comparison: Comparison) -> None:
    """Write the ranking in the format that the name's ending stands for; by default, CSV."""
    spell = {".md": _markdown, ".tex": _latex}.get(Path(path).suffix.lower())
    with atomic_write(path) as file:
        if spell is None:
            write_comparison(file, comparison)
            return
        headings, rows = wording.ranking(comparison)
        cells = [[printable(cell) for cell in row] for row in (headings, *rows)]
        file.write("\n".join([*spell(cells), ""]).encode())


def _markdown(cells: list[list[str]]) -> list[str]:
    rows = [[re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", cell) for cell in row] for row in cells]
    rows.insert(1, ["---:", ":---", *["---:"] * (len(cells[0]) - 2)])
    return [f"| {' | '.join(row)} |" for row in rows]


def _latex(cells: list[list[str]]) -> list[str]:
    escapes = str.maketrans(_LATEX)
    heading, *rows = (" & ".join(c.translate(escapes) for c in row) + r" \\" for row in cells)
    columns = "rl" + "r" * (len(cells[0]) - 2)
    start = rf"\begin{{tabular}}{{{columns}}}"
    return [start, r"\hline", heading, r"\hline", *rows, r"\hline", r"\end{tabular}"]
