"""Every plugin and preset that can be chosen by name."""

from __future__ import annotations

import logging
import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from featfw.registry.discovery import entries_of, installed_entries
from featfw.registry.entry import Entry
from featfw.registry.hooks import Preset
from featfw.registry.specs import normal_name, parse_spec
from featfw.registry.toml_file import RegistryFile, built_in_path
from featfw.support.errors import FeatfwError, UsageError, one_line, suggest

if TYPE_CHECKING:
    from featfw.interfaces.plugin import Plugin

Kind = TypeVar("Kind", bound="Plugin")
RegistryPath: TypeAlias = str | os.PathLike[str] | None

BUILT_IN = "featfw"

log = logging.getLogger("featfw")


class Registry:
    """The built-in entries, those of installed packages and those of one optional TOML file."""

    def __init__(self, file: RegistryPath = None) -> None:
        self.file = None if file is None else Path(file).expanduser().resolve()
        entries = list(_standing_entries())
        if self.file:
            entries += entries_of(RegistryFile(self.file), self.file.name)
        self.entries = _mark_conflicts(entries)

    def find(self, kind: str, name: str) -> Entry:
        """Return the usable entry of this kind and name, or raise an error that says why not."""
        name = normal_name(name)
        claims = [entry for entry in self.entries if (entry.kind, entry.name) == (kind, name)]
        if not claims:
            raise self._unknown(kind, name)
        chosen, *rivals = claims
        if chosen.error:
            raise chosen.broken(chosen.error)
        for rival in rivals:
            _warn_once(f"Ignoring the {kind} '{name}' of {rival.package}: {rival.error}")
        return chosen

    def preset(self, name: str) -> Preset:
        """Return the preset of this name."""
        return cast(Preset, self.find("preset", name).offer)

    def create(self, interface: type[Kind], spec: str | Kind) -> Kind:
        """Return a new plugin, with nothing learned, from its spec or from an instance."""
        if isinstance(spec, interface):
            return spec.clone()
        if not isinstance(spec, str):
            raise TypeError(
                f"A {interface.kind} is a spec or a {interface.__name__}, not {spec!r}."
            )
        return self.build(interface, *parse_spec(spec))

    def build(self, interface: type[Kind], name: str, arguments: dict[str, Any]) -> Kind:
        """Return a new plugin from its name and its parameters' values or texts."""
        from featfw.interfaces.plugin import convert

        entry = self.find(interface.kind, name)
        plugin_class = entry.load()
        parameters = plugin_class.parameters()
        for key in arguments.keys() - parameters.keys():
            raise UsageError(f"{name} has no parameter '{key}'. {suggest(key, parameters)}")
        values = {key: convert(name, parameters[key], value) for key, value in arguments.items()}
        try:
            plugin = plugin_class(**values)
        except FeatfwError:
            raise
        except Exception as error:
            raise entry.broken(one_line(error)) from error
        plugin.name = name
        plugin.recipe = partial(_create, self.file, interface)
        return cast(Kind, plugin)

    def _unknown(self, kind: str, name: str) -> UsageError:
        message = f"Unknown {kind} '{name}'. "
        others = [e.kind for e in self.entries if e.name == name and e.kind != "package"]
        if others:
            message += f"That is a {others[0]}. "
        message += suggest(name, {entry.name for entry in self.entries if entry.kind == kind})
        for entry in self.entries:
            if entry.kind == "package":
                message += f" The package {entry.package} failed to load: {entry.error}"
        return UsageError(message)


def _create(file: Path | None, interface: type[Kind], spec: str) -> Kind:
    return Registry(file).create(interface, spec)


@cache
def _standing_entries() -> tuple[Entry, ...]:
    return (*entries_of(RegistryFile(built_in_path()), BUILT_IN), *installed_entries())


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def _mark_conflicts(entries: Iterable[Entry]) -> list[Entry]:
    """A built-in keeps its name. Where only others claim a name, none of them gets it."""
    claims = defaultdict(list)
    for entry in entries:
        claims[entry.kind, entry.name].append(entry)
    marked = []
    for rivals in claims.values():
        packages = " and ".join(entry.package for entry in rivals)
        conflict = f"{packages} claim the same name. Rename or remove one."
        for entry in rivals:
            keeps = len(rivals) == 1 or entry.package == BUILT_IN or entry.kind == "package"
            marked.append(entry if keeps else replace(entry, error=conflict))
    return marked
