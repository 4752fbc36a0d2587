"""The files that `run`, `compare` and `evaluate` can write."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from featfw.evaluation.results import Comparison
from featfw.output.checks import CSV, HTML, check_outputs
from featfw.output.csv_tables import write_tested_photos
from featfw.output.paper_tables import RANKING_ENDINGS, write_ranking
from featfw.output.ranking import AnyComparison
from featfw.support.atomic import AnyPath, atomic_write


class ResultFiles(NamedTuple):
    """Where to write the report, the first row's tested photos, and the ranking's columns."""

    report: str | Path | None = None
    predictions: str | Path | None = None
    ranking: str | Path | None = None
    columns: Sequence[str] = ()

    def check(self, inputs: Iterable[AnyPath | None]) -> None:
        """Fail now, before the work, if one of them cannot or must not be written."""
        check_outputs(zip(self[:3], (HTML, CSV, RANKING_ENDINGS), strict=True), inputs)

    def write(self, comparison: AnyComparison, command: str, options: dict[str, Any]) -> None:
        """Write them. The report shows the `command`, with the `options` that chose its rows."""
        if self.predictions and isinstance(comparison, Comparison):
            with atomic_write(self.predictions) as file:
                write_tested_photos(file, comparison.rows[0], self.predictions)
        if self.ranking:
            write_ranking(self.ranking, comparison, self.columns)
        if not self.report:
            return
        from featfw.output.report.results import write_report
        from featfw.output.report.searches import write_search_report

        if isinstance(comparison, Comparison):
            line = comparison.rows[0].setting.command(command, options)
            write_report(self.report, comparison, line)
        else:
            write_search_report(
                self.report, comparison, comparison.rows[0].setting.command(options)
            )
