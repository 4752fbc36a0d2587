"""`featfw plugins`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from featfw.cli import options
from featfw.cli.console import show, show_json, show_table
from featfw.cli.parsing import Command, Group

app = typer.Typer(cls=Group, help="List, inspect, write and test plugins.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="A name, with parameters if you like.")]


@app.command("list", cls=Command)
def list_(json: options.Json = False, registry: options.Registry = None) -> None:
    """List every plugin and preset."""
    from featfw.registry.catalog import list_plugins
    from featfw.registry.lookup import Registry

    listed = list_plugins(Registry(registry))
    if json:
        show_json(listed)
        return
    rows = ((p["kind"], p["name"], p["length"] or "", p["package"], _summary(p)) for p in listed)
    show_table(["Kind", "Name", "Length", "Package", "Summary"], rows, left=(0, 1, 3, 4))


@app.command("show", cls=Command)
def show_(name: Name, json: options.Json = False, registry: options.Registry = None) -> None:
    """Show a plugin's parameters, invariants and source, or a preset's parts."""
    from featfw.interfaces.parameters import format_value
    from featfw.registry.catalog import show_plugin
    from featfw.registry.lookup import Registry

    facts = show_plugin(Registry(registry), name)
    if json:
        show_json(facts)
        return
    parameters, invariants = facts.pop("parameters", ()), facts.pop("invariants", ())
    description = facts.pop("description", "")
    scalers = facts.get("scalers", {})
    facts["scalers"] = ", ".join(f"{scaler} for {name}" for name, scaler in scalers.items())
    lines = [(key.capitalize(), format_value(value)) for key, value in facts.items() if value]
    show_table(None, lines, left=(0, 1))
    if description:
        for line in ["", *description.splitlines()]:
            show(line)
    if parameters:
        show()
        rows = (
            (p["name"], format_value(p["default"]), p["accepts"], p["help"]) for p in parameters
        )
        show_table(["Parameter", "Default", "Accepts", "Meaning"], rows, left=range(4))
    if invariants:
        show()
        laws = ((i["name"], i["allows"], i["precondition"]) for i in invariants)
        show_table(["Ignores", "Tolerance", "Where"], laws, left=range(3))


@app.command(cls=Command)
def new(
    name: Annotated[str, typer.Argument(metavar="NAME", help="The descriptor's name.")],
) -> None:
    """Write ./featfw-NAME/, a package with a working descriptor and its tests."""
    from featfw.registry.scaffold import scaffold

    folder = scaffold(name, Path())
    name = folder.name.removeprefix("featfw-")
    show(f"Wrote {folder}/. The code to edit is {next(folder.rglob('descriptor.py'))}. Next:")
    show(f"  pip install -e ./{folder}")
    show(f"  featfw plugins check {name}")
    show(f"  featfw run --descriptors csd,{name}")


@app.command(cls=Command)
def check(
    name: Name,
    examples: Annotated[
        int, typer.Option(metavar="N", min=1, help="Random cases for each law.")
    ] = 50,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides the random cases.")] = 0,
    images: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Use these pictures, up to --examples.")
    ] = None,
    registry: options.Registry = None,
) -> None:
    """Test a plugin against its contract and its invariants. Failures are saved as PNG files."""
    from featfw.interfaces.kinds import Descriptor
    from featfw.testing.by_name import check_laws, own_pictures, plugin_to_check
    from featfw.testing.movements import movements

    pictures = own_pictures(images, examples) if images else []
    plugin = plugin_to_check(name, registry, pictures)
    results = check_laws(plugin, Path(), examples=examples, seed=seed, pictures=pictures)
    rows = ((v.law, "FAILED" if v.problem else "ok") for v in results)
    show_table(["Law", "Result"], rows, left=(0, 1))
    for result in results:
        if result.problem:
            show()
            show(result.problem)
        if result.picture:
            show(f"The {'' if images else 'smallest '}image found is in {result.picture}.")
    # A law that is broken by more than a tolerance would break these measurements too.
    is_sound = all(result.law.startswith("ignores") for result in results if result.problem)
    if (
        is_sound
        and isinstance(plugin, Descriptor)
        and pictures
        and (found := movements(plugin, pictures))
    ):
        show()
        show("How far a change moves the values, where 100% is the distance between two pictures:")
        moves = (
            (m.change, "yes" if m.is_declared else "no", f"{m.median:.1%}", f"{m.largest:.1%}")
            for m in found
        )
        show_table(["Change", "Declared", "Median", "Largest"], moves, left=(0, 1))
    if any(result.problem for result in results):
        raise typer.Exit(1)


def _summary(plugin: dict[str, Any]) -> str:
    return f"BROKEN: {plugin['error']}" if plugin["error"] else str(plugin["summary"])
