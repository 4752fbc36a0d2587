"""The parameters of an estimator's plugins, under names such as `descriptors__csd__bins`."""

from typing import Any

from featfw.interfaces.plugin import Plugin
from featfw.learning.pipeline import Pipeline
from featfw.support.errors import UsageError, suggest

PARTS = "descriptors", "scaler", "fusion", "classifier"
_LISTS = "descriptors", "scaler"  # These parts have a plugin for each descriptor.


def nested_parameters(pipeline: Pipeline, part: str) -> dict[str, Any]:
    """Return the parameters of one part. That of a lone descriptor also goes without its name."""
    return {
        f"{part}__{prefix}{name}": value
        for prefix, plugins in _by_prefix(pipeline, part).items()
        for name, value in plugins[0].arguments.items()
    }


def with_parameters(pipeline: Pipeline, part: str, values: dict[str, Any]) -> Any:
    """Return the plugins of one part, with these of `nested_parameters` changed."""
    known, by_prefix = nested_parameters(pipeline, part), _by_prefix(pipeline, part)
    for key, value in values.items():
        if key not in known:
            raise UsageError(f"There is no parameter '{key}'. {suggest(key, known)}")
        prefix, separator, name = key.removeprefix(f"{part}__").rpartition("__")
        for plugin in by_prefix[prefix + separator]:
            plugin.set_params(**{name: value})
    plugins = _plugins(pipeline, part)
    return plugins if part in _LISTS else plugins[0]


def _plugins(pipeline: Pipeline, part: str) -> list[Plugin]:
    if part in _LISTS:
        return list(pipeline.descriptors if part == "descriptors" else pipeline.scalers)
    return [getattr(pipeline, part)]


def _by_prefix(pipeline: Pipeline, part: str) -> dict[str, list[Plugin]]:
    """A name that several plugins share, as scalers do, stands for them all."""
    plugins, by_prefix = _plugins(pipeline, part), dict[str, list[Plugin]]()
    if part in _LISTS:
        for plugin in plugins:
            by_prefix.setdefault(f"{plugin.name.lower()}__", []).append(plugin)
    if len(by_prefix) < 2:
        by_prefix[""] = plugins
    return by_prefix
