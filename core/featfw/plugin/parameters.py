"""Parsing, checking and printing parameter values, driven by their type annotations."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

LIST_SEPARATOR = "/"

_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}
_WORDING = {
    int: "an integer",
    float: "a number",
    bool: "true or false",
    str: "text",
    NoneType: "auto",
}


@dataclass(frozen=True)
class Parameter:
    """One typed field of a plugin."""

    name: str
    annotation: Any
    default: Any
    help: str = ""
    minimum: float | None = None
    maximum: float | None = None

    @property
    def accepts(self) -> str:
        """The values that are valid, in words."""
        low, high = self.minimum, self.maximum
        limits = "" if low is None else f" from {low:g}"
        limits += "" if high is None else f" up to {high:g}"
        return _in_words(self.annotation, limits)

    def convert(self, value: Any) -> Any:
        """Return `value`, or the value that its text spells; raise ValueError if it is invalid."""
        converted = _convert(value, self.annotation)
        low = -math.inf if self.minimum is None else self.minimum
        high = math.inf if self.maximum is None else self.maximum
        for item in converted if isinstance(converted, tuple) else (converted,):
            if isinstance(item, int | float) and not low <= item <= high:
                raise ValueError(value)
        return converted


def format_value(value: Any) -> str:
    """Return the text that `Parameter.convert` turns back into `value`."""
    if isinstance(value, tuple):
        return LIST_SEPARATOR.join(map(format_value, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "auto" if value is None else str(value)


def _convert(value: Any, annotation: Any) -> Any:
    origin, options = get_origin(annotation), get_args(annotation)
    word = format_value(value).strip().lower()
    if origin in (Union, UnionType):
        if NoneType in options and word in ("auto", "none"):
            return None
        return _convert(value, next(option for option in options if option is not NoneType))
    if origin is Literal:
        for option in options:
            if format_value(option).lower() == word:
                return option
    elif origin is tuple:
        items = value if isinstance(value, list | tuple) else word.split(LIST_SEPARATOR)
        if len(items):
            return tuple(_convert(item, options[0]) for item in items)
    elif annotation is bool and word in _TRUTH:
        return _TRUTH[word]
    elif annotation is int and isinstance(value, str | Integral):
        return int(value)
    elif annotation is float and isinstance(value, str | Real) and math.isfinite(float(value)):
        return float(value)
    elif annotation is str and isinstance(value, str):
        return value
    raise ValueError(value)


def _in_words(annotation: Any, limits: str) -> str:
    origin, options = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        return ", or ".join(_in_words(option, limits) for option in options)
    if origin is Literal:
        return "one of " + ", ".join(map(format_value, options))
    if origin is tuple:
        return f"a list like 1{LIST_SEPARATOR}2, each {_in_words(options[0], limits)}"
    if annotation not in _WORDING:
        raise TypeError(
            f"{annotation} is not a parameter type. Use int, float, bool, str, Literal[...], "
            "tuple[T, ...] or T | None; mark what the plugin learns with learned()."
        )
    return _WORDING[annotation] + (limits if annotation in (int, float) else "")
