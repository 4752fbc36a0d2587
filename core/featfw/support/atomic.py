"""Output files that appear whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from featfw.support.errors import UsageError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a hidden file beside `path`, which takes its place if the block ends without error."""
    given = Path(path).expanduser()
    if given.is_char_device() or given.is_fifo():  # /dev/stdout and the like hold nothing to keep.
        with given.open("wb") as stream:
            yield stream
        return
    target, draft = _create_draft(given)
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise UsageError(f"Cannot write {path}: {error.strerror}. Free some space.") from error
        raise
    finally:
        draft.unlink(missing_ok=True)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fail now, before any long work, if `atomic_write` could not create `path`."""
    given = Path(path).expanduser()
    if not (given.is_char_device() or given.is_fifo()):
        _create_draft(given)[1].unlink()


def _create_draft(path: Path) -> tuple[Path, Path]:
    target = path.resolve()
    if target.is_dir():
        raise UsageError(f"Cannot write {path}: it is a folder. Give a file name.")
    if target.exists() and not os.access(target, os.W_OK):
        raise UsageError(f"Cannot write {path}: it is read-only. Give another file name.")
    draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.partial")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
    except OSError as error:
        raise UsageError(
            f"Cannot write {path}: {error.strerror}. Choose a folder that exists and is writable."
        ) from error
    return target, draft
