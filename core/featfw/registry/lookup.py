"""Every plugin and preset that can be chosen by name."""

import logging
import os
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from featfw.registry.discovery import entries_of, installed_entries
from featfw.registry.entry import Entry
from featfw.registry.hooks import Preset
from featfw.registry.specs import normal_name, parse_spec
from featfw.registry.toml_file import RegistryFile, built_in_path
from featfw.support.errors import FeatfwError, UsageError, one_line, suggest

if TYPE_CHECKING:
    from featfw.interfaces.plugin import Plugin

type RegistryPath = str | os.PathLike[str] | None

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

    def find(self, kind: str, name: str, *, built_in: bool | None = None) -> Entry:
        """Return the usable entry of this kind and name, or raise an error that says why not.

        A model says whether it means a `built_in` plugin, as another package may share its name.
        """
        name = normal_name(name)
        claims = [entry for entry in self.entries if (entry.kind, entry.name) == (kind, name)]
        if built_in is not None:
            claims = [entry for entry in claims if (entry.package == BUILT_IN) == built_in]
        if not claims:
            raise self._unknown(kind, name)
        chosen = claims[-1]  # The built-in one comes first.
        if chosen.error:
            raise chosen.broken(chosen.error)
        if len(claims) > 1:
            _warn_once(f"Using the {kind} '{name}' of {chosen.package}, and not the built-in one.")
        return chosen

    def preset(self, name: str) -> Preset:
        """Return the preset of this name."""
        return cast(Preset, self.find("preset", name).offer)

    def create[Kind: Plugin](self, interface: type[Kind], spec: str | Kind) -> Kind:
        """Return a new plugin, with nothing learned, from its spec or from an instance."""
        if isinstance(spec, interface):
            return spec.clone()
        if not isinstance(spec, str):
            raise TypeError(
                f"A {interface.kind} is a spec or a {interface.__name__}, not {spec!r}."
            )
        return self.build(interface, *parse_spec(spec))

    def build[Kind: Plugin](
        self,
        interface: type[Kind],
        name: str,
        arguments: dict[str, Any],
        *,
        built_in: bool | None = None,
    ) -> Kind:
        """Return a new plugin from its name and its parameters' values or texts."""
        from featfw.interfaces.plugin import check_known, convert

        entry = self.find(interface.kind, name, built_in=built_in)
        plugin_class = entry.load()
        parameters = plugin_class.parameters()
        check_known(name, arguments, parameters)
        values = {key: convert(name, parameters[key], value) for key, value in arguments.items()}
        try:
            plugin = plugin_class(**values)
        except FeatfwError:
            raise
        except Exception as error:
            raise entry.broken(one_line(error)) from error
        plugin.name = name
        plugin.recipe = Maker(self.file, interface, entry.package == BUILT_IN)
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


@dataclass(frozen=True)
class Maker:
    """How another process makes a plugin of its spec."""

    file: Path | None
    interface: type[Plugin]
    built_in: bool

    def __call__(self, spec: str) -> Plugin:
        return Registry(self.file).build(self.interface, *parse_spec(spec), built_in=self.built_in)


@cache
def _standing_entries() -> tuple[Entry, ...]:
    return (*entries_of(RegistryFile(built_in_path()), BUILT_IN), *installed_entries())


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def _mark_conflicts(entries: list[Entry]) -> list[Entry]:
    """A package's plugin outranks a built-in. Where two packages claim a name, neither gets it."""
    claims = defaultdict(list)
    for entry in entries:
        if entry.package != BUILT_IN and entry.kind != "package":
            claims[entry.kind, entry.name].append(entry.package)
    marked = []
    for entry in entries:
        packages = claims[entry.kind, entry.name]
        conflict = f"{' and '.join(packages)} claim the same name. Rename or remove one."
        is_contested = len(packages) > 1 and entry.package != BUILT_IN
        marked.append(replace(entry, error=conflict) if is_contested else entry)
    return marked
