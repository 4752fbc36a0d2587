"""The ranking of a comparison as CSV."""

from collections.abc import Sequence
from typing import Any, BinaryIO

from featfw.evaluation.results import Result
from featfw.evaluation.retrieval import FIGURES
from featfw.evaluation.search_results import SearchComparison, SearchResult
from featfw.output.csv_tables import text_cell, write_csv
from featfw.output.ranking import AnyComparison, ranking
from featfw.support.text import valid_unicode


def write_ranking_as_csv(file: BinaryIO, comparison: AnyComparison, names: Sequence[str]) -> None:
    """Write the chosen columns with their exact values, or else all that is known of each row."""
    if not names:
        _write_all(file, comparison)
        return
    columns = [(each.heading, *each.values) for each in ranking(comparison, names)]
    rows = [
        [text_cell(c) if isinstance(c, str) else c for c in row]
        for row in zip(*columns, strict=True)
    ]
    write_csv(file, rows, (cell for row in rows for cell in row))


def _write_all(file: BinaryIO, comparison: AnyComparison) -> None:
    """Write a row for each pipeline."""
    if isinstance(comparison, SearchComparison):
        figures = list(map(_search_cells, comparison.rows))
    else:
        figures = list(map(_classifying_cells, comparison.rows, comparison.ties, strict=True))
    rows: list[list[object]] = [["rank", "pipeline", "dimensions", *map(valid_unicode, figures[0])]]
    for place, cells in enumerate(figures):
        row = comparison.rows[place]
        rounded = (round(cell, 6) if isinstance(cell, float) else cell for cell in cells.values())
        label = text_cell(" ".join(row.pipeline.label.split(" · ")))
        rows.append([place + 1, label, row.dimensions, *rounded])
    write_csv(file, rows, (cell for row in rows for cell in row))


def _classifying_cells(row: Result, is_tied: bool) -> dict[str, Any]:
    per_class = zip(row.setting.classes, row.test.per_class, strict=True)
    degraded = row.named_degradations.items()
    return {
        "cv_accuracy": row.cv_accuracy,
        "ties_with_best": str(is_tied).lower(),
        "accuracy": row.accuracy,
        "accuracy_low": row.test.interval[0],
        "accuracy_high": row.test.interval[1],
        "balanced_accuracy": row.test.balanced_accuracy,
        "auc": row.test.auc,
        **({"degraded_accuracy": row.degraded.accuracy} if row.degraded else {}),
        **{f"degraded_accuracy[{spec}]": scores.accuracy for spec, scores in degraded},
        "ms_per_image": row.ms_per_image,
        **{f"accuracy[{name}]": accuracy for name, accuracy in per_class},
    }


def _search_cells(row: SearchResult) -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for figure in FIGURES:
        low, high = row.scores.interval(figure)
        cells |= {figure: row.scores[figure], f"{figure}_low": low, f"{figure}_high": high}
    degraded = {f"degraded_map[{spec}]": each["map"] for spec, each in row.degradations.items()}
    return cells | degraded | {"ms_per_image": row.ms_per_image}
