"""A digest of everything that goes into a kernel's machine code.

Numba builds the values of globals, and the kernels that one calls, into the machine code, but its
cache notices changes only in the kernel's own file. This digest covers those values too.
"""

import dis
import hashlib
import sys
from enum import Enum
from types import CodeType, EllipsisType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

import numba
import numpy as np

# What these packages hold is decided by their versions, which are part of every digest.
_VERSIONED = sys.stdlib_module_names | {"numpy", "numba"}
# The `repr` of these says all that there is to know about them.
_PLAIN_VALUES = (
    *(int, float, complex, str, bytes, type(None), EllipsisType, Enum),
    *(np.dtype, np.ufunc, numba.types.Type),
)

# A kernel keeps the values that its globals had when it was first used.
_facts_at_first_use: WeakKeyDictionary[Any, object] = WeakKeyDictionary()


class _OpaqueError(Exception):
    """A value that cannot be summed up, such as a function that `numba.extending` replaces."""


def kernel_digest(function: Any, options: dict[str, Any]) -> str | None:
    """Return None for a kernel that uses something whose changes could go unnoticed."""
    try:
        facts = _function_facts(function, ())
    except _OpaqueError:
        return None
    _facts_at_first_use.setdefault(function, facts)
    # Numba files the code under the class of a named tuple that is passed in, but not its fields.
    in_module = list(function.__globals__.values())
    named_tuples = sorted(_fields_of(value) for value in in_module if _is_named_tuple(value))
    setup = sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK
    return hashlib.sha256(repr((facts, options, named_tuples, setup)).encode()).hexdigest()[:40]


def covers_arguments(function: Any, argument_types: Any) -> bool:
    """Return whether the kernel's digest knows each named tuple among these Numba types."""
    for each in argument_types:
        if isinstance(each, numba.types.BaseNamedTuple):
            is_known = any(value is each.instance_class for value in function.__globals__.values())
            if not is_known:
                return False
        if isinstance(each, numba.types.BaseTuple) and not covers_arguments(function, each):
            return False
    return True


def _function_facts(function: Any, callers: tuple[Any, ...]) -> object:
    """Sum up a function's code, and the value of everything that it refers to."""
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
        (function.__module__, function.__qualname__),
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
    if isinstance(value, _PLAIN_VALUES):
        return value
    if isinstance(value, slice):
        return "slice", _value_facts((value.start, value.stop, value.step), names, within)
    if isinstance(value, tuple | frozenset):
        items = value if isinstance(value, tuple) else sorted(value, key=repr)
        return getattr(value, "_fields", ()), [_value_facts(item, names, within) for item in items]
    if isinstance(value, ModuleType):
        if value.__name__.partition(".")[0] in _VERSIONED or value in within:
            return value.__name__
        used = {name: vars(value)[name] for name in names if name in vars(value)}
        return {name: _value_facts(item, names, (*within, value)) for name, item in used.items()}
    if hasattr(value, "py_func") and hasattr(value, "targetoptions"):
        facts = _function_facts(value.py_func, within)
        is_recursion = value.py_func in within
        if not is_recursion and _facts_at_first_use.get(value.py_func, facts) != facts:
            raise _OpaqueError
        return facts, value.targetoptions
    if _is_named_tuple(value):
        return _fields_of(value)
    if hasattr(value, "__qualname__") and str(value.__module__).partition(".")[0] in _VERSIONED:
        return value.__module__, value.__qualname__
    raise _OpaqueError


def _is_named_tuple(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields")


def _fields_of(named_tuple: Any) -> tuple[str, ...]:
    return named_tuple.__module__, named_tuple.__qualname__, *named_tuple._fields
