"""The disk cache of compiled kernels, in place of Numba's own.

Numba builds the values of globals, and the kernels that one calls, into the machine code, but its
cache notices changes only in the kernel's own file. Here a file is named by a digest of everything
that went into it. It also carries a checksum, and any failure to read or write it is just a miss.
"""

import dis
import hashlib
import pickle
import sys
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from functools import cache
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, entrypoints, registry, serialize
from numba.core.runtime import rtsys

from featfw.support.kernel_files import kernel_files, kernel_folders

_MOST_FILES = 1000
_CHECKSUM_BYTES = 32
# What these packages hold is decided by their versions, which are part of every digest.
_VERSIONED = sys.stdlib_module_names | {"numpy", "numba"}


@cache
def start_numba() -> None:
    """Set up what machine code from the disk links to.

    Numba's own cache also loads all that it needs to compile, which takes five times as long.
    """
    import numba.cpython.hashing  # noqa: F401 (it adds the symbols that hashing a text needs)

    rtsys.initialize(registry.cpu_target.target_context)
    entrypoints.init_all()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """What a Numba dispatcher asks before it compiles, and tells afterwards."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher
        self.first_used_with: object = None

    def load_overload(self, signature: Any, context: Any) -> Any:
        start_numba()
        if not (name := self._file_name(signature, context)):
            return None
        for folder in kernel_folders():
            with suppress(OSError):
                content = (folder / name).read_bytes()
                checksum, body = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
                if checksum == hashlib.sha256(body).digest():
                    return compiler.CompileResult._rebuild(context, *pickle.loads(body))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        name = self._file_name(signature, compiled.target_context)
        # Dynamic globals are addresses in this process, such as those of large arrays.
        if not name or compiled.library.has_dynamic_globals or compiled.lifted:
            return
        body = serialize.dumps(compiled._reduce())
        for folder in kernel_folders():
            with suppress(OSError):
                folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                folder.mkdir(mode=0o700, exist_ok=True)
                (folder / name).write_bytes(hashlib.sha256(body).digest() + body)
                files = kernel_files()
                for old in sorted(files, key=lambda file: files[file].st_mtime)[:-_MOST_FILES]:
                    old.unlink()
                return

    def _file_name(self, signature: Any, context: Any) -> str | None:
        """Return None for a kernel that uses something whose changes could go unnoticed."""
        try:
            facts, types = _kernel_facts(self._dispatcher, ()), _type_facts(signature)
        except _OpaqueError:
            return None
        self.first_used_with = self.first_used_with or facts
        setup = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
        inputs = facts, types, context.codegen().magic_tuple(), setup
        return f"{hashlib.sha256(repr(inputs).encode()).hexdigest()[:40]}.nbc"


class _OpaqueError(Exception):
    """A value that cannot be summed up, such as a function that `numba.extending` replaces."""


def _kernel_facts(dispatcher: Any, callers: tuple[Any, ...]) -> object:
    """Sum up a kernel's code, its options, and the value of everything that it refers to."""
    function = dispatcher.py_func
    if function in callers:
        return function.__qualname__
    codes = _nested_code(function.__code__)
    names = sorted({name for code in codes for name in code.co_names})
    within = *callers, function
    used = {}
    for name in filter(function.__globals__.__contains__, names):
        try:
            used[name] = _value_facts(function.__globals__[name], names, within)
        except _OpaqueError:
            # Attributes are among the names too. Telling them from globals is slow, so it waits.
            steps = (step for code in codes for step in dis.get_instructions(code))
            if any((step.opname, step.argval) == ("LOAD_GLOBAL", name) for step in steps):
                raise
    closure = tuple(cell.cell_contents for cell in function.__closure__ or ())
    constants = tuple(c for code in codes for c in code.co_consts if not isinstance(c, CodeType))
    facts = (
        (function.__module__, function.__qualname__, dispatcher.targetoptions, dispatcher.locals),
        [(code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames) for code in codes],
        _value_facts((constants, function.__defaults__, closure), names, within),
        used,
    )
    return hashlib.sha256(repr(facts).encode()).digest()


def _nested_code(code: CodeType) -> list[CodeType]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [code, *(nested for constant in inner for nested in _nested_code(constant))]


def _value_facts(value: Any, names: list[str], within: tuple[Any, ...]) -> object:
    """Sum up a value. Of a module, only the attributes among `names` count."""
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype, value.shape, value.flags.fnc, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, int | float | complex | str | bytes | Enum | np.dtype | np.ufunc | None):
        return value
    if isinstance(value, tuple | frozenset):
        items = value if isinstance(value, tuple) else sorted(value, key=repr)
        return getattr(value, "_fields", ()), [_value_facts(item, names, within) for item in items]
    if isinstance(value, ModuleType):
        if value.__name__.partition(".")[0] in _VERSIONED or value in within:
            return value.__name__
        used = {name: vars(value)[name] for name in names if name in vars(value)}
        return {name: _value_facts(item, names, (*within, value)) for name, item in used.items()}
    if hasattr(value, "py_func") and hasattr(value, "targetoptions"):
        # A kernel that is already compiled keeps the values that its globals had then.
        facts = _kernel_facts(value, within)
        return facts, getattr(value._cache, "first_used_with", None) or facts
    if isinstance(value, type) and hasattr(value, "_fields"):  # A named tuple.
        return value.__module__, value.__qualname__, value._fields
    if value is ... or isinstance(value, numba.types.Type):
        return value
    if hasattr(value, "__qualname__") and str(value.__module__).partition(".")[0] in _VERSIONED:
        return value.__module__, value.__qualname__
    raise _OpaqueError


def _type_facts(types: Any) -> object:
    """Sum up argument types. A named tuple's text leaves out its class's module and fields."""
    if not isinstance(types, Iterable):  # A caller may give a whole signature.
        raise _OpaqueError
    return [
        (
            str(each),
            _value_facts(getattr(each, "instance_class", None), [], ()),
            _type_facts(each) if isinstance(each, numba.types.BaseTuple) else None,
        )
        for each in types
    ]
