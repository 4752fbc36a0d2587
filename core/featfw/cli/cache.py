"""`featfw cache`."""

import os
from pathlib import Path

import typer

from featfw.cli.console import show, show_table
from featfw.cli.parsing import Command, Group

app = typer.Typer(
    cls=Group,
    help="Inspect or empty the caches of features, kernels and networks.",
    no_args_is_help=True,
)


@app.command(cls=Command)
def info() -> None:
    """Show where the cache is and how much it holds."""
    from featfw.features.store import cache_info
    from featfw.support.file_cache import built_files, built_folder
    from featfw.support.kernel_files import kernel_files, kernel_folders

    path, entries, size, limit = cache_info()
    kernels = kernel_files()
    folders = " and ".join(
        map(str, sorted({file.parent for file in kernels} or kernel_folders()[:1]))
    )
    built = built_files()
    compiled = sum(file.suffix == ".nbc" for file in kernels)
    facts = [
        ("Path", path),
        ("Entries", f"{entries:,}"),
        ("Size", f"{size / 1e6:,.1f} MB of at most {limit / 1e6:,.0f} MB"),
        ("Kernels", f"{compiled:,} compiled, {_megabytes(kernels)} in {folders}"),
        ("Built", f"{_megabytes(built)} of networks and search indexes in {built_folder()}"),
    ]
    show_table(None, facts, left=(0, 1))


@app.command(cls=Command)
def clear() -> None:
    """Delete the cached features, kernels, networks and indexes. Downloads stay."""
    from featfw.features.store import store_files
    from featfw.support.file_cache import built_files
    from featfw.support.kernel_files import kernel_files

    files = store_files() | kernel_files() | built_files()
    for file in files:
        file.unlink(missing_ok=True)
    show(f"Freed {_megabytes(files)}.")


def _megabytes(files: dict[Path, os.stat_result]) -> str:
    return f"{sum(status.st_size for status in files.values()) / 1e6:,.1f} MB"
