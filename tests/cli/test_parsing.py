"""No option that is given twice loses a value in silence."""

import pytest
import typer.main
from typer.core import TyperOption

from featfw.cli.app import app


def single_options(command, words=()):
    for name, inner in getattr(command, "commands", {}).items():
        yield from single_options(inner, (*words, name))
    for each in command.params:
        if isinstance(each, TyperOption) and not (each.is_flag or each.multiple):
            yield *words, each.opts[0]


def test_every_option_that_takes_one_value_refuses_two(cli):
    found = list(single_options(typer.main.get_command(app)))
    assert {("run", "--group-column"), ("plugins", "show", "--registry")} < set(found)
    for *words, option in found:
        assert f"{option} is given twice" in cli(*words, option, 1, f"{option}=2").error


@pytest.mark.parametrize("words", [["--seed", 1, "--seed", 1], ["--json"]])
def test_saying_the_same_twice_is_harmless(cli, scenes, words):
    assert cli("run", scenes, "--descriptors", "cld", "--json", *words).json["n_test"] == 12


def test_a_list_is_told_to_take_commas(cli):
    error = cli("run", "--descriptors", "cld", "--descriptors", "ehd").error
    assert error.endswith("Write --descriptors cld,ehd.")
