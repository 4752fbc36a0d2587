"""The tree of commands."""

from typing import Annotated

import typer

import featfw
from featfw.cli import cache, experiments, library, photos, plugins
from featfw.cli.options import flag, with_groups
from featfw.cli.parsing import Command, Group

app = typer.Typer(
    cls=Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for command in (
    experiments.run,
    experiments.compare,
    photos.train,
    experiments.evaluate,
    photos.predict,
    photos.extract,
    library.duplicates,
    library.similar,
    library.inspect,
):
    app.command(cls=Command)(with_groups(command))
app.add_typer(plugins.app, name="plugins")
app.add_typer(cache.app, name="cache")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"featfw {featfw.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        flag("--version", help="Print the version.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    """Describe, classify and search pictures and their regions, on ordinary CPUs."""
