"""The table of a comparison, for the terminal, the report and a paper."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from featfw.evaluation.results import Comparison
from featfw.evaluation.search_results import SearchComparison
from featfw.output import wording
from featfw.support.errors import UsageError, suggest

type AnyComparison = Comparison | SearchComparison

_SHARED = "rank", "pipeline", "length", "interval", "degradations", "time"
_OF_CLASSIFYING = "cv", "tie", "accuracy", "balanced_accuracy", "auc", "classes", "spread"
_SEARCH_HEADINGS = {
    "map": "mAP",
    "precision_at_10": "P@10",
    "anmrr": "ANMRR",
    "bullseye": "Bullseye",
}
_MOST_CLASS_COLUMNS = 3


class Column(NamedTuple):
    """A heading, and for each row a value and its text. `best` picks the value to set in bold."""

    heading: str
    values: Sequence[Any]
    spell: Callable[[Any], str] = str
    best: Callable[..., Any] | None = None

    @property
    def cells(self) -> list[str]:
        """The text of each row."""
        return list(map(self.spell, self.values))

    @property
    def are_best(self) -> list[bool]:
        """For each row, whether it shows the best value. A single row is not marked."""
        known = [value for value in self.values if value is not None]
        top = self.spell(self.best(known)) if self.best and len(known) > 1 else None
        return [cell == top for cell in self.cells]


def chosen_columns(names: str | Sequence[str] | None, searches: bool) -> list[str]:
    """Return the names of some columns, once each, if the task has them all."""
    texts = [names] if isinstance(names, str) else names or ()
    chosen = [name.strip().lower() for text in texts for name in text.split(",") if name.strip()]
    valid = [*_SHARED, *(_SEARCH_HEADINGS if searches else _OF_CLASSIFYING)]
    for name in chosen:
        if name not in valid:
            raise UsageError(f"There is no column '{name}'. {suggest(name, valid)}")
    return list(dict.fromkeys(chosen))


def ranking(comparison: AnyComparison, names: Sequence[str] = ()) -> list[Column]:
    """Return the columns with these names, or else the usual ones. A name may stand for several."""
    rows = comparison.rows
    columns = {
        "rank": [Column("Rank", range(1, len(rows) + 1))],
        "pipeline": [Column("Pipeline", [row.pipeline.label for row in rows])],
        "length": [Column("Length", [row.dimensions for row in rows], "{:,}".format)],
        "time": [Column("ms/image", [row.ms_per_image for row in rows], wording.milliseconds, min)],
    }
    if isinstance(comparison, Comparison):
        columns |= _of_classifying(comparison)
        few = len(columns["classes"]) <= _MOST_CLASS_COLUMNS
        usual = ["cv", "tie", "accuracy", "interval", "degradations", "auc", "time"]
        usual.append("classes" if few else "spread")
    else:
        columns |= _of_searching(comparison)
        usual = ["map", "interval", "precision_at_10", "anmrr", "bullseye", "degradations", "time"]
    return [
        each for name in names or ["rank", "pipeline", "length", *usual] for each in columns[name]
    ]


def _of_classifying(comparison: Comparison) -> dict[str, list[Column]]:
    rows, tests = comparison.rows, [row.test for row in comparison.rows]

    def shares(heading: str, values: Sequence[float | None]) -> Column:
        return Column(heading, values, wording.percent, max)

    ties = ["≈" if tie and rank else "" for rank, tie in enumerate(comparison.ties)]
    return {
        "cv": [shares("CV", [row.cv_accuracy for row in rows])],
        "tie": [Column("Tie", ties)],
        "accuracy": [shares("Test", [test.accuracy for test in tests])],
        "interval": [Column("95% interval", list(map(wording.interval, tests)))],
        "balanced_accuracy": [shares("Balanced", [test.balanced_accuracy for test in tests])],
        "degradations": [
            shares(spec, [row.degradations[spec].accuracy for row in rows])
            for spec in rows[0].degradations
        ],
        "auc": [Column("AUC", [test.auc for test in tests], wording.decimal, max)],
        "classes": [
            shares(f"Recall of {name}", [test.per_class[label] for test in tests])
            for label, name in enumerate(rows[0].setting.classes)
        ],
        "spread": [Column("Spread", [100 * test.spread for test in tests], "±{:.1f}".format, min)],
    }


def _of_searching(comparison: SearchComparison) -> dict[str, list[Column]]:
    rows = comparison.rows
    columns = {
        name: [
            Column(
                heading,
                [row.scores[name] for row in rows],
                wording.decimal,
                min if name == "anmrr" else max,
            )
        ]
        for name, heading in _SEARCH_HEADINGS.items()
    }
    intervals = ["{:.3f}–{:.3f}".format(*row.scores.interval("map")) for row in rows]
    return columns | {
        "interval": [Column("95% interval", intervals)],
        "degradations": [
            Column(spec, [row.degradations[spec]["map"] for row in rows], wording.decimal, max)
            for spec in rows[0].degradations
        ],
    }
