"""The report's plots, as inline SVG.

They hold numbers only. Names stand in the page's own legends and tables, where they are plain
text in any script and can wrap on a phone.
"""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

from markupsafe import Markup
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from featfw.evaluation.metrics import Scores
from featfw.evaluation.results import Comparison
from featfw.interfaces.parameters import format_value
from featfw.support.text import printable

ACCENT, MUTED = "#1d5fa8", "#aab3bd"

_PALETTE = [to_hex(colormaps["tab10"](index)) for index in (0, 1, 2, 3, 4, 5, 6, 9)]
_MOST_NUMBERED = 12


class Curve(NamedTuple):
    """One entry of the ROC legend."""

    label: int
    color: str
    auc: float


def roc_plot(scores: Scores) -> tuple[str, list[Curve]]:
    """Draw each class against the rest. With many classes only the weakest get a colour."""
    axes = _axes("False positive rate", "True positive rate")
    aucs = scores.class_aucs
    weakest = sorted(aucs, key=aucs.__getitem__)[: len(_PALETTE)]
    colors = dict(zip(weakest, _PALETTE, strict=False))
    axes.plot([0, 1], [0, 1], ":", color=MUTED, linewidth=1)
    for label, (x, y) in scores.roc_curves.items():
        coloured = label in colors
        axes.plot(
            x, y, color=colors.get(label, MUTED), lw=1.6 if coloured else 0.6, zorder=2 + coloured
        )
    axes.set(xlim=(-0.02, 1), ylim=(0, 1.02))
    return _svg(axes, "roc"), [Curve(label, color, aucs[label]) for label, color in colors.items()]


def reliability_plot(scores: Scores) -> str:
    """Draw the share of right answers against the probability that they were given."""
    axes, bins = _axes("Probability of the answer", "Share of right answers"), scores.reliability
    x, y, counts = ([each[key] for each in bins] for key in ("probability", "accuracy", "images"))
    axes.plot([0, 1], [0, 1], ":", color=MUTED, linewidth=1)
    axes.plot(x, y, color=ACCENT, linewidth=0.8)
    axes.scatter(x, y, [8 + 300 * count / sum(counts) for count in counts], ACCENT, clip_on=False)
    axes.set(xlim=(0, 1.03), ylim=(-0.03, 1.03))
    return _svg(axes, "reliability")


def trade_off_plot(comparison: Comparison) -> str:
    """Draw each row's cross-validated accuracy against its extraction time, numbered by rank."""
    axes = _axes("Extraction time per image (ms)", "Cross-validated accuracy (%)")
    rows = comparison.rows
    for index, (row, tie) in enumerate(zip(rows, comparison.ties, strict=True)):
        point = row.ms_per_image, 100 * row.cv_accuracy
        axes.plot(
            *point, "o", color=ACCENT if tie else MUTED, markeredgecolor="white", markersize=7
        )
        fastest_yet = all(row.ms_per_image < better.ms_per_image for better in rows[:index])
        if fastest_yet or len(rows) <= _MOST_NUMBERED:
            axes.annotate(str(index + 1), point, (-4, 4), textcoords="offset points", ha="right")
    axes.set_xscale("log")
    low, high = min(r.ms_per_image for r in rows), max(r.ms_per_image for r in rows)
    axes.set_xlim(low / 1.7, high * 1.7)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(y=0.08)
    return _svg(axes, "trade-off")


class Line(NamedTuple):
    """A named curve. An x may be a number or a text."""

    name: str
    xs: Sequence[Any]
    ys: Sequence[float]


class Plot(NamedTuple):
    """A drawing, what its x stands for, and the name and the colour of each line."""

    svg: Markup
    across: str
    legend: list[tuple[str, str]]


def line_plot(lines: Sequence[Line], across: str, up: str, *, marked: bool = True) -> Plot:
    """Draw the first few lines. If they are `marked`, each x is a tick and each point a dot."""
    axes, lines = _axes("", up), lines[: len(_PALETTE)]
    values = list(dict.fromkeys(x for line in lines for x in line.xs))
    are_numbers = all(type(x) in (int, float) for x in values)
    places = {x: x if are_numbers else place for place, x in enumerate(values)}
    for line, color in zip(lines, _PALETTE, strict=False):
        points = sorted(zip(map(places.get, line.xs), line.ys, strict=True))
        axes.plot(*zip(*points, strict=True), "o-" if marked else "-", color=color, markersize=4)
    if marked:
        if are_numbers and 0 < 10 * min(values) < max(values):
            axes.set_xscale("log")
            axes.minorticks_off()
        shown = values[:: -(-len(values) // _MOST_NUMBERED)]
        texts = [printable(format_value(x))[-16:] for x in shown]
        axes.set_xticks([places[x] for x in shown], texts, parse_math=False)
    legend = [(line.name, color) for line, color in zip(lines, _PALETTE, strict=False)]
    return Plot(Markup(_svg(axes, across + up + repr(legend))), across, legend)


def _axes(across: str, up: str) -> Axes:
    axes = Figure(figsize=(4.6, 3.9), layout="constrained").add_subplot()
    axes.set(xlabel=across, ylabel=up, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e8ebef")
    return axes


def _svg(axes: Axes, name: str) -> str:
    text = io.StringIO()
    figure = axes.figure
    assert isinstance(figure, Figure)
    blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        figure.savefig(text, format="svg", metadata=blank)
    return text.getvalue()[text.getvalue().index("<svg") :]
