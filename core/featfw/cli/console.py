"""Results go to standard output; progress and warnings go to standard error."""

import json
import logging
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path

from rich.cells import cell_len

from featfw.cli.standard_streams import as_shown
from featfw.cli.stopping import bar_showing
from featfw.support.runtime import Advance
from featfw.support.streams import descriptor_number, is_stream
from featfw.support.text import printable


def say(message: str) -> None:
    """Write one line to standard error."""
    print(printable(message), file=sys.stderr, flush=True)


def say_written(*files: Path | None) -> None:
    """Name the files that a command was asked to write."""
    for file in filter(None, files):
        say(f"Wrote {file}.")


def prints_rows(table: Path | None, report: Path | None) -> bool:
    """Return whether a command's rows go to standard output: not if a file has them or takes it."""
    return table is None and not (report and is_stream(report))


def show(text: str = "") -> None:
    """Write one line to standard output."""
    print(printable(text))


def show_json(value: object) -> None:
    """Write JSON to standard output."""
    print(json.dumps(value, indent=2))


def show_table(
    headings: Sequence[str] | None, rows: Iterable[Sequence[object]], left: Collection[int] = (0,)
) -> None:
    """Write aligned columns, right-aligned but for those in `left`. Nothing is cut or wrapped."""
    rows = [headings, *rows] if headings else rows
    lines = [[as_shown(printable(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    if headings:
        rule = "─" if as_shown("─") == "─" else "-"
        rules = [(rule if name else " ") * n for name, n in zip(headings, widths, strict=True)]
        lines.insert(1, rules)
    for line in lines:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        cells = (
            c + gap if i in left else gap + c
            for i, (c, gap) in enumerate(zip(line, gaps, strict=True))
        )
        print("  ".join(cells).rstrip())


@contextmanager
def apart_from(*outputs: Path | None) -> Iterator[None]:
    """Print to standard error in the block, if one of these files went to standard output."""
    numbers = (descriptor_number(output) for output in outputs if output)
    taken = any(number is not None and os.path.sameopenfile(number, 1) for number in numbers)
    with redirect_stdout(sys.stderr if taken else sys.stdout):
        yield


class _Handler(logging.Handler):
    """Says a warning only once, although each pass over the photos may give it."""

    def __init__(self) -> None:
        super().__init__()
        self._warnings: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._warnings:
            say(message)
        if record.levelno >= logging.WARNING:
            self._warnings.add(message)


def show_log() -> None:
    """Send featfw's notes and warnings to standard error."""
    log = logging.getLogger("featfw")
    log.handlers, log.propagate = [_Handler()], False
    log.setLevel(logging.INFO)


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Advance]:
    """Show a bar while the block runs, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    counts = [progress.MofNCompleteColumn(), progress.TimeRemainingColumn()] if total else []
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        *counts,
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    with ExitStack() as stack:
        if console.is_interactive and not console.legacy_windows:  # It takes escape codes.
            bar_showing.set()
            stack.callback(bar_showing.clear)
        stack.enter_context(bars)
        task = bars.add_task(label, total=total)
        yield lambda steps: bars.advance(task, steps)
