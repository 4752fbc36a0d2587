"""The page of `featfw run` and `featfw compare`."""

import platform
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from markupsafe import Markup

import featfw
from featfw.evaluation.results import Comparison, Result
from featfw.images.region import box_of
from featfw.images.rendering import Rendering
from featfw.output import wording
from featfw.output.ranking import ranking
from featfw.output.report.curves import damage_plots, sweep_plots
from featfw.output.report.page import write_page
from featfw.output.report.plots import reliability_plot, roc_plot, trade_off_plot
from featfw.output.report.thumbnails import thumbnails
from featfw.search.copy_check import LikePhotos

_GALLERY = 24
_PAIRS = 48
_LIBRARIES = ("numpy", "scipy", "numba", "scikit-learn", "pillow")


class _Mistake(NamedTuple):
    file: str
    true: str
    predicted: str
    probability: float
    jpeg: bytes


def write_report(path: str | Path, comparison: Comparison, command: str) -> None:
    """Write one page about the first row, and about the ranking if there are several."""
    best, several = comparison.rows[0], len(comparison.rows) > 1
    roc, curves = roc_plot(best.test)
    versions = {"featfw": featfw.__version__, "Python": platform.python_version()}
    twins = {
        "Test images left out, beside their copies or groups in training": best.setting.duplicates,
        "Copies with different labels": best.setting.conflicts,
    }
    write_page(
        path,
        "results.html",
        twins=[
            (heading, files, _side_by_side(files, best.pipeline.rendering))
            for heading, files in twins.items()
        ],
        comparison=comparison if several else None,
        trade_off=Markup(trade_off_plot(comparison)) if several else None,
        columns=ranking(comparison),
        sweeps=sweep_plots(comparison.rows, lambda row: 100 * row.cv_accuracy, "CV accuracy (%)"),
        damages=damage_plots(comparison.rows, lambda scores: 100 * scores.accuracy, "Accuracy (%)"),
        best=best,
        setting=best.setting,
        title=best.setting.source.title,
        confusion=best.test.confusion.tolist(),
        roc=Markup(roc),
        curves=curves,
        reliability=Markup(reliability_plot(best.test)),
        mistakes=_mistakes(best),
        command=command,
        versions=versions | {name: version(name) for name in _LIBRARIES},
    )


def _side_by_side(
    files: list[LikePhotos], rendering: Rendering
) -> list[tuple[LikePhotos, *tuple[bytes, ...]]]:
    return [(file, *thumbnails([file.path, file.original], rendering)) for file in files[:_PAIRS]]


def _mistakes(result: Result) -> list[_Mistake]:
    scores, setting = result.test.per_photo, result.setting
    confidence = scores.probabilities.max(axis=1)
    rows = scores.least_believable
    rows = rows[scores.predicted[rows] != scores.labels[rows]][:_GALLERY]
    sources = setting.tested.take(rows).sources
    jpegs = thumbnails(sources, result.pipeline.rendering)
    return [
        _Mistake(
            wording.place(Path(setting.test_paths[row]).name, box_of(source)),
            setting.classes[scores.labels[row]],
            setting.classes[scores.predicted[row]],
            float(confidence[row]),
            jpeg,
        )
        for row, source, jpeg in zip(rows, sources, jpegs, strict=True)
    ]
