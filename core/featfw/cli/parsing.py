"""Typer's commands and groups, adjusted to how featfw reads and shows its options."""

from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption


class Command(TyperCommand):
    """A command whose `--help` is listed like the other flags."""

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
