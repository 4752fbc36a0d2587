"""The files that `run`, `compare` and `evaluate` can write."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from featfw.evaluation.results import Comparison
from featfw.output.checks import CSV, HTML, check_outputs
from featfw.output.csv_tables import write_tested_photos
from featfw.output.paper_tables import RANKING_ENDINGS, write_ranking
from featfw.support.atomic import AnyPath, atomic_write


class ResultFiles(NamedTuple):
    """Where to write the report, the first row's tested photos, and the ranking, if anywhere."""

    report: str | Path | None = None
    predictions: str | Path | None = None
    ranking: str | Path | None = None

    def check(self, inputs: Iterable[AnyPath | None]) -> None:
        """Fail now, before the work, if one of them cannot or must not be written."""
        check_outputs(zip(self, (HTML, CSV, RANKING_ENDINGS), strict=True), inputs)

    def write(self, comparison: Comparison, command: str, options: dict[str, Any]) -> None:
        """Write them. The report shows the `command`, with the `options` that chose its rows."""
        best = comparison.rows[0]
        if self.predictions:
            with atomic_write(self.predictions) as file:
                write_tested_photos(file, best, self.predictions)
        if self.ranking:
            write_ranking(self.ranking, comparison)
        if self.report:
            from featfw.output.report.results import write_report

            write_report(self.report, comparison, best.setting.command(command, options))
