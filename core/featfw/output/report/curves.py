"""The curves of a comparison: against a parameter that varies, and against a damage's level."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from featfw.evaluation.results import Result
from featfw.evaluation.search_results import SearchResult
from featfw.features.damage import spec_of
from featfw.interfaces.plugin import Plugin
from featfw.output.report.plots import Line, Plot, line_plot

type Row = Result | SearchResult

_MOST_PLOTS = 12


def sweep_plots(rows: Sequence[Row], score: Callable[[Any], float], up: str) -> list[Plot]:
    """Plot the score and the time against each parameter in which some rows differ alone."""
    sweeps: dict[str, dict[str, dict[Any, Row]]] = {}
    for row in rows:
        pipeline = row.pipeline
        parts = [*pipeline.descriptors, *{s.spec: s for s in pipeline.scalers}.values()]
        for plugin in (*parts, pipeline.fusion, pipeline.classifier):
            for across, family, value in _families(plugin):
                # The rows of one line have the same label, but for this parameter.
                name = _replaced(pipeline.label, plugin.spec, family)
                sweeps.setdefault(across, {}).setdefault(name, {})[value] = row
    plots = []
    for across, families in sweeps.items():
        varied = {name: points for name, points in families.items() if len(points) > 1}
        if not varied:
            continue
        for measure, heading in ((score, up), _time_of(across, rows)):
            lines = [Line(name, [*p], [*map(measure, p.values())]) for name, p in varied.items()]
            plots.append(line_plot(lines, across, heading))
    return plots[:_MOST_PLOTS]


def damage_plots(rows: Sequence[Row], score: Callable[[Any], float], up: str) -> list[Plot]:
    """Plot each row's score against the levels of each degradation, after its clean score."""
    levels: dict[str, dict[Any, str]] = {}
    for damage in rows[0].setting.protocol.damages:
        across, value = spec_of(damage), "degraded"
        if len(damage) == 1 and damage[0].arguments:
            name, value = next(iter(damage[0].arguments.items()))
            across = f"{_without(damage[0], name)}: {name}"
        levels.setdefault(across, {})[value] = spec_of(damage)
    plots = []
    for across, specs in list(levels.items())[:_MOST_PLOTS]:
        lines = []
        for row in rows:
            clean = row.test if isinstance(row, Result) else row.scores
            scores = [clean, *(row.degradations[spec] for spec in specs.values())]
            lines.append(Line(row.pipeline.label, ["clean", *specs], list(map(score, scores))))
        plots.append(line_plot(lines, across, up))
    return plots


def _families(plugin: Plugin) -> Iterator[tuple[str, str, Any]]:
    """Yield for each parameter its full name, the plugin's spec without it, and its value."""
    for name, value in plugin.arguments.items():
        yield f"{plugin.name}: {name}", _without(plugin, name), value


def _without(plugin: Plugin, parameter: str) -> str:
    others = (
        f":{name}={each.spell(getattr(plugin, name))}"
        for name, each in plugin.parameters().items()
        if name != parameter and getattr(plugin, name) != each.default
    )
    return plugin.name + "".join(others)


def _replaced(label: str, spec: str, family: str) -> str:
    """Return a label with one whole spec replaced. A preset's label does not show its specs."""
    parts = (",".join(family if s == spec else s for s in p.split(",")) for p in label.split(" · "))
    return " · ".join(parts)


def _time_of(across: str, rows: Sequence[Row]) -> tuple[Callable[[Any], float], str]:
    """A descriptor's parameter shows in the time to extract, and any other in the time to train."""
    names = {descriptor.name for row in rows for descriptor in row.pipeline.descriptors}
    if across.partition(":")[0] in names or not isinstance(rows[0], Result):
        return lambda row: row.ms_per_image, "Extraction time per image (ms)"
    return lambda row: row.seconds["train"], "Training time (s)"
