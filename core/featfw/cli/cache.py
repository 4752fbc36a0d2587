"""`featfw cache`."""

import typer

from featfw.cli.console import show, show_table

app = typer.Typer(
    help="Inspect or empty the caches of features and of compiled kernels.", no_args_is_help=True
)


@app.command()
def info() -> None:
    """Show where the cache is and how much it holds."""
    from featfw.features.store import cache_info
    from featfw.support.kernel_files import kernel_files, kernel_folders

    path, entries, size, limit = cache_info()
    kernels = kernel_files()
    folders = " and ".join(
        map(str, sorted({file.parent for file in kernels} or kernel_folders()[:1]))
    )
    kernel_size = sum(status.st_size for status in kernels.values())
    facts = [
        ("Path", path),
        ("Entries", f"{entries:,}"),
        ("Size", f"{size / 1e6:,.1f} MB of at most {limit / 1e6:,.0f} MB"),
        ("Kernels", f"{len(kernels):,} compiled, {kernel_size / 1e6:,.1f} MB in {folders}"),
    ]
    show_table(None, facts, left=(0, 1))


@app.command()
def clear() -> None:
    """Delete the cached features and the compiled kernels."""
    from featfw.features.store import clear_cache
    from featfw.support.kernel_files import clear_kernels

    show(f"Freed {(clear_cache() + clear_kernels()) / 1e6:,.1f} MB.")
