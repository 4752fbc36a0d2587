"""Digests that change whenever a descriptor's values could."""

import hashlib
import sys
from functools import cache
from pathlib import Path

import numpy as np
import PIL

from featfw.plugin.interfaces import Descriptor

_CODE_SUFFIXES = (".py", ".json", ".npy", ".npz", ".toml", ".so", ".pyd")


def descriptor_key(descriptor: Descriptor, settings: object) -> bytes:
    """Digest a descriptor's code, version, parameters, identity and state, and `settings`."""
    plugin = type(descriptor)
    code = sorted({_code_digest(base.__module__) for base in plugin.__mro__ if _is_plugin(base)})
    facts = plugin.__qualname__, descriptor.version, descriptor.arguments, descriptor.identity()
    digest = hashlib.sha256(repr((code, facts, settings, np.__version__, PIL.__version__)).encode())
    for name, array in descriptor.get_state().items():
        digest.update(repr((name, array.dtype.str, array.shape)).encode())
        digest.update(array.tobytes())
    return digest.digest()


def _is_plugin(base: type) -> bool:
    return base.__module__.partition(".")[0] not in sys.stdlib_module_names


@cache
def _code_digest(module_name: str) -> str:
    """Digest the whole package that defines a class, since it may call any helper there.

    For a lone module, that is the Python files beside it.
    """
    top = sys.modules[module_name.partition(".")[0]]
    if folders := getattr(top, "__path__", None):
        files = [f for d in folders for f in Path(d).rglob("*") if f.suffix in _CODE_SUFFIXES]
    elif file := getattr(top, "__file__", None):
        files = list(Path(file).parent.glob("*.py"))
    else:
        return f"defined in memory, {id(top)}"
    digest = hashlib.sha256()
    for path in sorted(files):
        if path.is_file() and path.name != "registry.toml":
            digest.update(path.read_bytes())
    return digest.hexdigest()
