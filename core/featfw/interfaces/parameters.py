"""Parsing, checking and printing parameter values, driven by their type annotations."""

import math
import operator
import re
from dataclasses import dataclass
from functools import reduce
from numbers import Integral, Real
from types import GenericAlias, NoneType
from typing import Any, Literal, TypeAliasType, Union, get_args, get_origin

from featfw.interfaces.quoting import NEXT_PARAMETER, Spelling, quote, split_outside_quotes, unquote

LIST_SEPARATOR = "/"

_WORDS_FOR_NONE = ("auto", "none")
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
    locates: bool = False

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

    def spell(self, value: Any) -> str:
        """Return the text that stands for `value` in a spec, in quotes only where it must be."""
        return _spell(value, self.annotation)


def without_aliases(annotation: Any) -> Any:
    """Replace each name from a `type` statement with what it stands for."""
    if isinstance(annotation, TypeAliasType):
        return without_aliases(annotation.__value__)
    parts = tuple(map(without_aliases, get_args(annotation)))
    if get_origin(annotation) is Union:
        return reduce(operator.or_, parts)
    return GenericAlias(tuple, parts) if get_origin(annotation) is tuple else annotation


def format_value(value: Any) -> str:
    """Return a value as text for people to read. `Parameter.spell` gives it for a spec."""
    if isinstance(value, tuple):
        return LIST_SEPARATOR.join(map(format_value, value))
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "auto" if value is None else str(value)


def _spell(value: Any, annotation: Any, *, in_list: bool = False) -> str:
    if isinstance(value, tuple):
        item_type = get_args(_without_none(annotation))[0]
        text = LIST_SEPARATOR.join(_spell(item, item_type, in_list=True) for item in value)
    else:
        text = format_value(value)
        separates = "," in text or "|" in text or re.search(NEXT_PARAMETER, text)
        if separates or '"' in text or text != text.strip() or (in_list and LIST_SEPARATOR in text):
            return quote(text)
    reads_as_none = _is_optional(annotation) and text.lower() in _WORDS_FOR_NONE
    return quote(text) if reads_as_none and value is not None else text


def _is_optional(annotation: Any) -> bool:
    return get_origin(annotation) is Union and NoneType in get_args(annotation)


def _without_none(annotation: Any) -> Any:
    if get_origin(annotation) is not Union:
        return annotation
    return next(option for option in get_args(annotation) if option is not NoneType)


def _means_none(value: Any, annotation: Any) -> bool:
    """Return whether an optional parameter is given None, or one of the words for it."""
    if not isinstance(value, str) or value.strip().lower() not in _WORDS_FOR_NONE:
        return value is None
    # Outside a spec, the word is taken as it is if the parameter can hold it.
    can_hold = annotation is str or value in get_args(annotation)
    return isinstance(value, Spelling) or not can_hold


def _convert(value: Any, declared: Any) -> Any:
    annotation = _without_none(declared)
    if _is_optional(declared) and _means_none(value, annotation):
        return None
    origin, options = get_origin(annotation), get_args(annotation)
    if isinstance(value, Spelling) and origin is not tuple:
        value = unquote(value)
    text = format_value(value)
    word = text.strip().lower()
    if origin is Literal:
        # Case matters only between options that differ in nothing else.
        matches = [option for option in options if format_value(option) == text]
        matches += [option for option in options if format_value(option).lower() == word]
        if matches:
            return matches[0]
    elif origin is tuple:
        if not isinstance(value, list | tuple):
            value = [Spelling(item) for item in split_outside_quotes(LIST_SEPARATOR, text)]
        if value:
            return tuple(_convert(item, options[0]) for item in value)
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
    if origin is Union:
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
