"""Sweeps: `bof:words=16|32|64` stands for three specs."""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

from featfw.interfaces.quoting import split_outside_quotes
from featfw.registry.specs import parse_spec, split_specs
from featfw.support.errors import UsageError


def swept(specs: Any, most: int) -> list[list[Any]]:
    """Return for each item of a list of specs all the specs that it stands for.

    An item that is no text, such as a plugin, stands for itself. Over `most` in all are refused.
    """
    is_one = isinstance(specs, str) or not isinstance(specs, Sequence)
    items: list[Any] = []
    for item in ([] if specs is None else [specs]) if is_one else specs:
        items += split_specs(item) if isinstance(item, str) else [item]
    choices = [_choices(item) if isinstance(item, str) and "|" in item else None for item in items]
    if (count := sum(math.prod(map(len, each or ())) for each in choices)) > most:
        raise UsageError(f"That is {count:,} settings; the limit is {most}. Name fewer.")
    return [
        list(map(":".join, product(*parts))) if parts else [item]
        for item, parts in zip(items, choices, strict=True)
    ]


def all_swept(specs: Any, most: int) -> list[Any]:
    """Return the specs of `swept` in one list."""
    return [spec for family in swept(specs, most) for spec in family]


def _choices(spec: str) -> list[list[str]]:
    """Return the name, and then each way to write each parameter."""
    name, arguments = parse_spec(spec)
    choices = [[name]]
    for key, text in arguments.items():
        values = [value.strip() for value in split_outside_quotes(r"\|", text)]
        if len(values) > 1 and not all(values):
            raise UsageError(f"In '{spec}', a value of {key} is missing beside a |.")
        choices.append([f"{key}={value}" for value in values])
    return choices
