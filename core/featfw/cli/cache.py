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
    from featfw.cache.store import Store, cache_path, store_files
    from featfw.support.environment import cache_limit_bytes
    from featfw.support.kernel_files import kernel_files, kernel_folders

    with Store(cache_path().exists()) as store:
        entries = store.count("features") + store.count("answers")
    kernels = kernel_files()
    folders = " and ".join(
        map(str, sorted({file.parent for file in kernels} or kernel_folders()[:1]))
    )
    compiled = sum(file.suffix == ".nbc" for file in kernels)
    facts = [
        ("Path", cache_path()),
        ("Entries", f"{entries:,}"),
        ("Size", f"{_megabytes(store_files())} of at most {cache_limit_bytes() / 1e6:,.0f} MB"),
        ("Kernels", f"{compiled:,} compiled, {_megabytes(kernels)} in {folders}"),
    ]
    show_table(None, facts, left=(0, 1))


@app.command(cls=Command)
def clear() -> None:
    """Delete the cached features, kernels and networks. Downloads stay."""
    from featfw.cache.store import store_files
    from featfw.support.kernel_files import kernel_files

    files = store_files() | kernel_files()
    for file in files:
        file.unlink(missing_ok=True)
    show(f"Freed {_megabytes(files)}.")


def _megabytes(files: dict[Path, os.stat_result]) -> str:
    return f"{sum(status.st_size for status in files.values()) / 1e6:,.1f} MB"
