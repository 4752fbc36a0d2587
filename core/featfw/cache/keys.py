"""Digests that change whenever a plugin's results could."""

import ast
import hashlib
import os
import re
import secrets
import sys
import time
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from featfw.interfaces.plugin import Plugin, locating_parameters

_CODE_SUFFIXES = (".py", ".json", ".npy", ".npz", ".so", ".pyd")
# Text such as "table.csv" or "data/table.csv", which may name a file from the code's own folder.
_QUOTED_FILE = re.compile(rb"""["']([\w-][\w ./-]*\.\w+)["']""")
_SHARED_LIBRARIES = ("numpy", "numba", "pillow", "pillow-heif", "tifffile", "imagecodecs")
_INSTALLED = {"site-packages", "dist-packages"}
_BUILT_IN = "featfw", "featfw_plugins"


class _Source(NamedTuple):
    """When a package's files were read, when each had last changed, and their digest."""

    read_at: float
    times: list[float]
    digest: str


# Every built-in plugin needs these, so one reading serves all that were imported before it.
_built_in_sources: dict[str, _Source] = {}


def plugin_key(plugin: Plugin, settings: object = None) -> bytes:
    """Digest a plugin's code, libraries, version, parameters and state, and `settings`."""
    imported = plugin.import_libraries()
    libraries = _editions(map(_package_of, imported), type(plugin).defined_at)
    digest = hashlib.sha256(unlearned_key(plugin) + repr((libraries, settings)).encode())
    for name, array in plugin.get_state().items():
        digest.update(repr((name, array.dtype.str, array.shape)).encode())
        digest.update(array.tobytes())
    return digest.digest()


def unlearned_key(plugin: Plugin) -> bytes:
    """Digest a plugin's code, version and parameters, without importing its `libraries`."""
    kind = type(plugin)
    arguments = plugin.arguments | dict.fromkeys(locating_parameters(kind))
    facts = kind.__qualname__, plugin.version, arguments, plugin.identity()
    return hashlib.sha256(repr((_code_digest(kind), _shared_versions(), facts)).encode()).digest()


def core_key(settings: object) -> bytes:
    """Digest featfw's own code and libraries, and `settings`."""
    return hashlib.sha256(
        repr((_code_digest(Plugin), _shared_versions(), settings)).encode()
    ).digest()


@cache
def _shared_versions() -> list[str]:
    return [version(name) for name in _SHARED_LIBRARIES]


@cache
def _code_digest(plugin: type[Plugin]) -> list[str]:
    """Digest the packages that define the class and its bases, and those that they import."""
    modules = {base.__module__ for base in plugin.__mro__}
    own = {_package_of(module) for module in modules} - sys.stdlib_module_names
    sources = [_source_digest(package, plugin.defined_at) for package in sorted(own)]
    imported = _imported_packages(modules, own - {"featfw"}) - own
    return sources + _editions(imported, plugin.defined_at)


def _imported_packages(modules: set[str], own: set[str]) -> set[str]:
    """Return what these modules import, also through other modules of their `own` packages."""
    seen, waiting = set(), list(modules)
    while waiting:
        name = waiting.pop()
        if name not in seen and name in sys.modules:
            seen.add(name)
            if _package_of(name) in own:
                waiting += _top_level_imports(sys.modules[name])
    return {_package_of(name) for name in seen}


def _top_level_imports(module: ModuleType) -> Iterator[str]:
    """Yield names that may be modules. An imported constant shows no sign of where it is from."""
    file = Path(getattr(module, "__file__", None) or "")
    if file.suffix != ".py" or not file.is_file():
        return
    for statement in ast.parse(file.read_bytes()).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef) or _is_for_typing(statement):
            continue
        for node in ast.walk(statement):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
                source = resolve_name("." * node.level + (node.module or ""), module.__package__)
                yield from (source, *(f"{source}.{alias.name}" for alias in node.names))


def _is_for_typing(statement: ast.stmt) -> bool:
    """Such imports never run, so whether their modules are loaded must not count."""
    if not isinstance(statement, ast.If) or statement.orelse:
        return False
    return ast.unparse(statement.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING")


def _editions(packages: Iterable[str], imported_by: float) -> list[str]:
    """Return each package's version; or a digest of its source, if that can change without one."""
    editions = []
    for package in sorted(set(packages) - sys.stdlib_module_names):
        module = sys.modules[package]
        installed = _INSTALLED & set(Path(getattr(module, "__file__", None) or "").parts)
        number = getattr(module, "__version__", None) if installed else None
        editions.append(f"{package} {number or _source_digest(package, imported_by)}")
    return editions


def _source_digest(package: str, imported_by: float) -> str:
    source = _built_in_sources.get(package)
    if source is None or source.read_at < imported_by:
        source = _read_source(package)
        if package in _BUILT_IN:
            _built_in_sources[package] = source
    if not source.times or any(imported_by < changed <= time.time() for changed in source.times):
        # Typed into a notebook, or edited since it was imported: no file shows what runs.
        return secrets.token_hex()
    return source.digest


def _read_source(package: str) -> _Source:
    now, files = time.time(), _source_files(sys.modules.get(package))
    digests = b"".join(hashlib.sha256(file.read_bytes()).digest() for file in files)
    return _Source(
        now, [file.stat().st_mtime for file in files], hashlib.sha256(digests).hexdigest()
    )


def _package_of(module: str) -> str:
    return module.partition(".")[0]


def _source_files(module: ModuleType | None) -> list[Path]:
    """Return the code and tables in a package or beside a lone module, and files that it names."""
    if folders := getattr(module, "__path__", None):
        files = [f for d in folders for f in Path(d).rglob("*") if f.suffix in _CODE_SUFFIXES]
        scripts = [file for file in files if file.suffix == ".py"]
    elif (file := getattr(module, "__file__", None)) and Path(file).is_file():
        # Results are often written beside it, so only the types that it mentions can count.
        scripts, text = [Path(file)], Path(file).read_bytes()
        suffixes = {".py", *(suffix for suffix in _CODE_SUFFIXES if suffix.encode() in text)}
        files = [f for f in Path(file).parent.iterdir() if f.suffix in suffixes]
    else:
        return []
    for script in scripts:
        quoted = map(os.fsdecode, _QUOTED_FILE.findall(script.read_bytes()))
        files += [script, *(script.parent / name for name in quoted)]
    return sorted(file for file in set(files) if os.path.isfile(file))  # noqa: PTH113 (never raises)
