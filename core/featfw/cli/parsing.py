"""Typer's commands and groups, adjusted to how featfw reads and shows its options."""

from itertools import takewhile
from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption

from featfw.support.errors import UsageError

_REMEDIES = {
    "--images": "Give the folder that holds both.",
    "--group-column": "Give one column whose groups hold those of the other whole.",
}


class Command(TyperCommand):
    """A command that refuses a repeated option, and lists `--help` like the other flags."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _refuse_repeats([each for each in self.params if isinstance(each, TyperOption)], args)
        return super().parse_args(ctx, args)

    def get_help_option(self, ctx: Any) -> TyperOption | None:
        return _without_value(super().get_help_option(ctx))


class Group(TyperGroup):
    """A group of commands whose `--help` is listed like the other flags."""

    def get_help_option(self, ctx: Any) -> TyperOption | None:
        return _without_value(super().get_help_option(ctx))


def _without_value(flag: TyperOption | None) -> TyperOption | None:
    if flag:
        flag.metavar = ""
    return flag


def _refuse_repeats(options: list[TyperOption], args: list[str]) -> None:
    """Refuse two values for an option that takes one. Typer would keep the last in silence."""
    with_value = {name: option for option in options if not option.is_flag for name in option.opts}
    values: dict[str | None, str] = {}
    words = iter(args)
    for word in takewhile(lambda word: word != "--", words):
        name, equals, value = word.partition("=")
        if (option := with_value.get(name)) is None:
            continue
        value = value if equals else next(words, "")
        if not option.multiple and (first := values.setdefault(option.name, value)) != value:
            remedy = _REMEDIES.get(name, "Give it once.")
            if option.metavar in ("SPECS", "NAMES"):
                remedy = f"Write {name} {first},{value}."
            raise UsageError(f"{name} is given twice, as '{first}' and '{value}'. {remedy}")
