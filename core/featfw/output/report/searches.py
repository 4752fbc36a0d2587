"""The page of `featfw compare --task search`."""

from pathlib import Path

from featfw.evaluation.retrieval import RECALLS
from featfw.evaluation.search_results import SearchComparison
from featfw.images.region import box_of
from featfw.output import wording
from featfw.output.ranking import ranking
from featfw.output.report.curves import damage_plots, sweep_plots
from featfw.output.report.page import write_page
from featfw.output.report.plots import Line, line_plot
from featfw.output.report.thumbnails import thumbnails


def write_search_report(path: str | Path, comparison: SearchComparison, command: str) -> None:
    """Write the ranking, its curves, and the worst queries of the first row."""
    rows, best = comparison.rows, comparison.rows[0]
    setting, library = best.setting, best.setting.library
    shown = sorted({row for query in best.worst for row in (query.row, *query.results)})
    sources = [library.sources[row] for row in shown]
    curves = [Line(row.pipeline.label, RECALLS.tolist(), row.scores.precisions) for row in rows]
    write_page(
        path,
        "searches.html",
        title=setting.source.title,
        best=best,
        setting=setting,
        columns=ranking(comparison),
        precision_recall=line_plot(curves, "Recall", "Precision", marked=False),
        sweeps=sweep_plots(rows, lambda row: row.scores["map"], "mAP"),
        damages=damage_plots(rows, lambda scores: scores["map"], "mAP"),
        jpegs=dict(zip(shown, thumbnails(sources, best.pipeline.rendering), strict=True)),
        classes={row: library.classes[library.labels[row]] for row in shown},
        names={
            row: wording.place(Path(library.name(row)).name, box_of(source))
            for row, source in zip(shown, sources, strict=True)
        },
        command=command,
    )
