"""Standard output and error that are closed, broken, or unable to encode every character."""

import os
import sys


def prepare_streams() -> None:
    """Let anything be printed. A closed stream discards it, as the null device does."""
    # In this order each takes its own descriptor, which an output file would otherwise be given.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]


def as_shown(text: str) -> str:
    """Return text as standard output will show it, so that its width can be measured."""
    return text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def flush_output() -> None:
    """Write what is still buffered now, while a failure can be reported in our own words."""
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
