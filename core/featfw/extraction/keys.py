"""Digests that change whenever a descriptor's values could."""

import hashlib
import secrets
import sys
import time
from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np
import PIL

from featfw.plugin.interfaces import Descriptor

_CODE_SUFFIXES = (".py", ".json", ".npy", ".npz", ".so", ".pyd")


def descriptor_key(descriptor: Descriptor, settings: object) -> bytes:
    """Digest a descriptor's code, version, parameters, identity and state, and `settings`."""
    plugin = type(descriptor)
    code = _code_digest(plugin)
    facts = plugin.__qualname__, descriptor.version, descriptor.arguments, descriptor.identity()
    digest = hashlib.sha256(repr((code, facts, settings, np.__version__, PIL.__version__)).encode())
    for name, array in descriptor.get_state().items():
        digest.update(repr((name, array.dtype.str, array.shape)).encode())
        digest.update(array.tobytes())
    return digest.digest()


@cache
def _code_digest(plugin: type[Descriptor]) -> list[str]:
    """Digest each package that defines the class or a base of it, since it may call any helper."""
    packages = {base.__module__.partition(".")[0] for base in plugin.__mro__}
    digests = []
    for package in sorted(packages - sys.stdlib_module_names):
        files = _source_files(sys.modules.get(package))
        if not files or any(plugin.defined_at < f.stat().st_mtime <= time.time() for f in files):
            # Typed into a notebook, or edited since it was imported: no file shows what runs.
            return [secrets.token_hex()]
        digests.append(hashlib.sha256(b"\0".join(f.read_bytes() for f in files)).hexdigest())
    return digests


def _source_files(module: ModuleType | None) -> list[Path]:
    """Return a package's code and tables; for a lone module, the Python files beside it."""
    if folders := getattr(module, "__path__", None):
        files = [f for d in folders for f in Path(d).rglob("*") if f.suffix in _CODE_SUFFIXES]
    elif (file := getattr(module, "__file__", None)) and Path(file).is_file():
        files = [Path(file), *Path(file).parent.glob("*.py")]
    else:
        files = []
    return sorted(file for file in files if file.is_file())
