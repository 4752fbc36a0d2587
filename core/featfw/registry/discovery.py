"""Asking each provider of plugins what it offers, so that one failure stops no other."""

from collections.abc import Iterator
from importlib.metadata import entry_points

import pluggy

from featfw.registry import hooks
from featfw.registry.entry import Entry
from featfw.registry.specs import NAME, normal_name
from featfw.support.errors import PluginError, one_line, suggest


def installed_entries() -> Iterator[Entry]:
    """Yield what installed packages offer. A package that fails yields one broken entry."""
    for point in sorted(entry_points(group=hooks.PROJECT), key=lambda point: point.value):
        package = point.dist.name if point.dist else point.module
        try:
            yield from entries_of(point.load(), package)
        except (Exception, SystemExit) as error:
            yield Entry("package", normal_name(point.name), package, error=one_line(error))


def entries_of(provider: object, package: str) -> list[Entry]:
    """Call the hooks of one module or object."""
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(provider)
    callers = manager.get_hookcallers(provider)
    if not callers:
        raise PluginError("it implements no hook. Mark each with @featfw.hookimpl.")
    entries = []
    for caller in callers:
        if caller.name not in hooks.KINDS:
            raise PluginError(f"'{caller.name}' is not a hook. {suggest(caller.name, hooks.KINDS)}")
        kind = hooks.KINDS[caller.name]
        for offers in caller():
            if not hasattr(offers, "items"):
                raise PluginError(f"{caller.name} must return a dict, with names as its keys.")
            entries += [_entry(kind, name, package, offer) for name, offer in offers.items()]
    return entries


def _entry(kind: str, name: str, package: str, offer: type | hooks.Lazy | hooks.Preset) -> Entry:
    error = ""
    if not NAME.fullmatch(normal_name(name)):
        error = "a name is a letter followed by letters, digits, - or _."
    elif kind == "preset" and not isinstance(offer, hooks.Preset):
        error = "it is not a featfw.Preset."
    return Entry(kind, normal_name(name), package, offer, error)
