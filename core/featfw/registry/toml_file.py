"""A TOML registry, offered through the same hooks that a package implements."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from featfw.registry.hooks import KINDS, PROJECT, Lazy, Offers, Preset, hookimpl
from featfw.support.errors import UsageError, suggest

_PLUGIN_KEYS = {"class": str, "summary": str, "length": int}
_PRESET_KEYS = {field.name: str for field in fields(Preset)} | {"scalers": dict}
_TYPE_NAMES = {str: "text in quotes", int: "an integer", dict: "a table"}


def built_in_path() -> Path:
    """Return featfw's own registry: inside the wheel, or at the top of a checkout."""
    package = Path(__file__).resolve().parents[1]
    packaged = package / "registry.toml"
    return packaged if packaged.exists() else package.parents[1] / "registry.toml"


class RegistryFile:
    """The plugins and presets that one TOML file names."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise UsageError(f"Cannot read the registry {path}: {error.strerror}.") from error
        except ValueError as error:
            raise UsageError(f"The registry {path} is not UTF-8 TOML: {error}.") from error
        sections = {hook: hook.removeprefix(f"{PROJECT}_") for hook in KINDS}
        self._check("the top level", self._tables, dict.fromkeys(sections.values(), dict))
        for hook, section in sections.items():
            setattr(self, hook, self._hook(section))

    def _hook(self, section: str) -> Callable[[], Mapping[str, object]]:
        @hookimpl
        def offers() -> Mapping[str, object]:
            return self._presets() if section == "presets" else self._plugins(section)

        return offers

    def _presets(self) -> dict[str, Preset]:
        presets = {}
        for name, table in self._tables.get("presets", {}).items():
            if isinstance(table, dict) and isinstance(table.get("descriptors"), list):
                table["descriptors"] = ",".join(map(str, table["descriptors"]))
            self._check(f"[presets.{name}]", table, _PRESET_KEYS, required="descriptors")
            presets[name] = Preset(**table)
        return presets

    def _plugins(self, section: str) -> Offers:
        offers = {}
        for name, entry in self._tables.get(section, {}).items():
            table: Any = {"class": entry} if isinstance(entry, str) else entry
            self._check(f"[{section}.{name}]", table, _PLUGIN_KEYS, required="class")
            summary, length = table.get("summary", ""), table.get("length")
            offers[name] = Lazy(table["class"], summary, length, self.path.parent)
        return offers

    def _check(self, where: str, table: Any, keys: dict[str, Any], required: str = "") -> None:
        place = f"In {self.path}, {where}"
        if not isinstance(table, dict):
            raise UsageError(f"{place} must be a table.")
        for key, value in table.items():
            if key not in keys:
                raise UsageError(f"{place} has the unknown key '{key}'. {suggest(key, keys)}")
            if not isinstance(value, keys[key]):
                raise UsageError(f"{place}: '{key}' must be {_TYPE_NAMES[keys[key]]}.")
        if required and required not in table:
            raise UsageError(f"{place} needs the key '{required}'.")
