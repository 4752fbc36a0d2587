"""One name in the registry, and the import behind it."""

import hashlib
import importlib
import inspect
import sys
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from featfw.registry.hooks import Lazy, Preset
from featfw.support.errors import PluginError, one_line

if TYPE_CHECKING:
    from featfw.interfaces.plugin import Plugin


@dataclass(frozen=True)
class Entry:
    """What a package offers under one name. With an `error`, it cannot be chosen."""

    kind: str
    name: str
    package: str
    offer: type | Lazy | Preset | None = None
    error: str = ""

    def load(self) -> type[Plugin]:
        """Import the plugin's class and check that it implements its interface."""
        from featfw.interfaces.by_kind import INTERFACES

        interface = INTERFACES[self.kind]
        try:
            plugin = _import(self.offer) if isinstance(self.offer, Lazy) else self.offer
            if not (isinstance(plugin, type) and issubclass(plugin, interface)):
                raise TypeError(f"{plugin!r} is not a subclass of featfw.{interface.__name__}")
            if inspect.isabstract(plugin):
                missing = " and ".join(sorted(plugin.__abstractmethods__))
                raise TypeError(f"{plugin.__name__} does not define {missing}")
            plugin.parameters()
        except (Exception, SystemExit) as error:
            raise self.broken(one_line(error)) from error
        return plugin

    def broken(self, reason: str) -> PluginError:
        """Return the error for choosing this entry."""
        return PluginError(f"The {self.kind} '{self.name}' of {self.package} is broken: {reason}")


def _import(lazy: Lazy) -> object:
    module, colon, attribute = (part.strip() for part in lazy.target.rpartition(":"))
    if not colon:
        raise ValueError(f"write '{lazy.target}' as module:Class or file.py:Class")
    file = lazy.folder / (module if module.endswith(".py") else f"{module}.py")
    if module.endswith(".py") or (lazy.folder != Path() and file.is_file()):
        return getattr(_import_file(file.resolve()), attribute)
    return getattr(importlib.import_module(module), attribute)


def _import_file(path: Path) -> ModuleType:
    # The name is unique to the path, so a user's colorsys.py hides no installed module.
    name = f"_featfw_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    if name not in sys.modules:
        # Compiled from source: a .pyc would hide an edit made within the same second.
        code = compile(path.read_bytes(), path, "exec", dont_inherit=True)
        spec = spec_from_file_location(name, path, loader=SourceFileLoader(name, str(path)))
        assert spec is not None  # That is only for a file without a loader.
        module = sys.modules[name] = module_from_spec(spec)
        try:
            exec(code, vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
