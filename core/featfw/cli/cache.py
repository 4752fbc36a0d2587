"""`featfw cache`."""

import typer

from featfw.cli.console import show, show_table

app = typer.Typer(help="Inspect or empty the feature cache.", no_args_is_help=True)


@app.command()
def info() -> None:
    """Show where the cache is and how much it holds."""
    from featfw.extraction.cache import cache_info

    path, entries, size, limit = cache_info()
    sizes = f"{size / 1e6:,.1f} MB of at most {limit / 1e6:,.0f} MB"
    show_table(None, [("Path", path), ("Entries", f"{entries:,}"), ("Size", sizes)], left=(0, 1))


@app.command()
def clear() -> None:
    """Delete the cache."""
    from featfw.extraction.cache import clear_cache

    show(f"Freed {clear_cache() / 1e6:,.1f} MB.")
