"""What `featfw plugins list` and `show` tell about each name."""

import inspect
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from featfw.registry.entry import Entry
from featfw.registry.hooks import KINDS, Lazy, Preset
from featfw.registry.lookup import BUILT_IN, Registry
from featfw.registry.specs import parse_spec
from featfw.support.errors import UsageError, one_line, suggest


def list_plugins(registry: Registry) -> list[dict[str, Any]]:
    """Summarise every entry. Other packages' plugins are imported, to find the broken ones."""
    order = (*KINDS.values(), "package")
    entries = sorted(registry.entries, key=lambda entry: order.index(entry.kind))
    return [_summary(entry, registry) for entry in entries]


def find_any(registry: Registry, name: str) -> Entry:
    """Return the entry of this name, whatever its kind. Another package's comes first."""
    named = [entry for entry in registry.entries if entry.name == name]
    kinds = [entry.kind for entry in sorted(named, key=lambda entry: entry.package == BUILT_IN)]
    if not kinds:
        names = {entry.name for entry in registry.entries}
        raise UsageError(f"No plugin or preset is called '{name}'. {suggest(name, names)}")
    return registry.find(kinds[0], name)


def show_plugin(registry: Registry, spec: str) -> dict[str, Any]:
    """Describe one plugin, with the parameters that its spec gives, or one preset."""
    from featfw.interfaces.by_kind import INTERFACES
    from featfw.interfaces.kinds import Descriptor

    entry = find_any(registry, parse_spec(spec).name)
    facts = _summary(entry, registry)
    if isinstance(entry.offer, Preset):
        return facts | asdict(entry.offer)
    plugin = registry.create(INTERFACES[entry.kind], spec)
    facts |= {
        "description": inspect.cleandoc(_docstring(type(plugin))),
        "version": plugin.version,
        "source": plugin.source,
        "learns": plugin.learns,
        "parameters": [
            {"name": p.name, "default": p.default, "accepts": p.accepts, "help": p.help}
            for p in plugin.parameters().values()
        ],
    }
    if isinstance(plugin, Descriptor):
        with suppress(UsageError):  # Its length may depend on a file that is not given yet.
            facts["length"] = plugin.length
        facts["invariants"] = [
            {
                "name": law.name,
                "tolerance": law.tolerance,
                "allows": law.allowance,
                "precondition": law.precondition,
            }
            for law in plugin.invariants
        ]
    return facts


def _summary(entry: Entry, registry: Registry) -> dict[str, Any]:
    offer, error = entry.offer, entry.error
    summary = offer.summary if isinstance(offer, Lazy | Preset) else ""
    length = offer.length if isinstance(offer, Lazy) else None
    if not error and entry.package != BUILT_IN and entry.kind != "preset":
        from featfw.interfaces.by_kind import INTERFACES

        try:
            plugin = registry.create(INTERFACES[entry.kind], entry.name)
            summary = summary or summary_of(type(plugin))
            length = plugin.length if entry.kind == "descriptor" else None  # type: ignore[attr-defined]
        except Exception as failure:
            error = one_line(failure.__cause__ or failure)
    return {
        "kind": entry.kind,
        "name": entry.name,
        "length": length,
        "summary": summary,
        "package": entry.package,
        "error": error or None,
    }


def summary_of(plugin: type) -> str:
    """Return the first line of a plugin's docstring, if it has one."""
    return _docstring(plugin).strip().partition("\n")[0]


def _docstring(plugin: type) -> str:
    """A dataclass without a docstring gets its signature as one."""
    text = plugin.__doc__ or ""
    return "" if text.startswith(f"{plugin.__name__}(") else text
