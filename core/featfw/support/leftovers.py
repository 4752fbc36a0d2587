"""Drafts and scratch folders, listed so that a process that is stopped can still remove them."""

import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_listed: set[Path] = set()


@contextmanager
def temporary(path: Path) -> Iterator[Path]:
    """Remove the file or folder that the block creates at `path`, unless it calls `keep`."""
    _listed.add(path)
    try:
        yield path
    finally:
        if path in _listed:
            _remove(path)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Create a private folder that lasts as long as the block."""
    # The name is listed before the folder exists, so that no moment is left to be stopped in.
    with temporary(Path(tempfile.gettempdir(), f"featfw-{secrets.token_hex(8)}")) as folder:
        folder.mkdir(mode=0o700)
        yield folder


def keep(path: Path) -> None:
    """Let a temporary file or folder stay."""
    _listed.discard(path)


def remove_all() -> None:
    """Remove everything that is listed, without waiting for the blocks to end."""
    for path in _listed.copy():
        _remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    _listed.discard(path)
