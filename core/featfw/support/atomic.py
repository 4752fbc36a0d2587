"""Output files that appear whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from featfw.support import leftovers
from featfw.support.errors import UsageError
from featfw.support.streams import descriptor_number, is_stream, open_stream

type AnyPath = str | os.PathLike[str]

NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
"""The errors of a full disk, a full quota and a file that may grow no more."""


class _Draft(NamedTuple):
    """A hidden file, and the file that it is to become."""

    path: Path
    target: Path


@contextmanager
def atomic_write(path: AnyPath) -> Iterator[BinaryIO]:
    """Open a hidden file beside `path`, which takes its place if the block ends without error.

    A stream, such as `/dev/stdout`, is written to directly.
    """
    with atomic_writes(path) as (file,):
        yield file


@contextmanager
def atomic_writes(*paths: AnyPath) -> Iterator[list[BinaryIO]]:
    """Like `atomic_write` for files that belong together: all are finished before any appears."""
    with ExitStack() as cleanup:
        drafts, files = [], []
        with _reporting_a_full_disk(paths[0]), ExitStack() as open_files:
            for path in map(expand_home, paths):
                if is_stream(path):
                    files.append(open_files.enter_context(open_stream(path)))
                else:
                    drafts.append(cleanup.enter_context(_draft_for(path)))
                    files.append(open_files.enter_context(_synced(drafts[-1].path)))
            yield files
        _publish(drafts)


def check_writable(path: AnyPath) -> None:
    """Fail now, before any long work, if `atomic_write` could not write to `path`."""
    given = expand_home(path)
    if (number := descriptor_number(given)) is not None:
        try:
            os.write(number, b"")
        except OSError as error:
            raise UsageError(f"Cannot write {path}: it is not open for writing.") from error
    elif not is_stream(given):
        with _draft_for(given):
            pass


def expand_home(path: AnyPath) -> Path:
    """Replace a leading `~` by the home folder, and leave a name like `~draft.csv` alone."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's raises for such a name)


@contextmanager
def _draft_for(path: Path) -> Iterator[_Draft]:
    if path.exists() and not path.is_file():
        what = "a folder" if path.is_dir() else "not a regular file"
        raise UsageError(f"Cannot write {path}: it is {what}. Give a file name.")
    if path.exists() and not os.access(path, os.W_OK):
        raise UsageError(f"Cannot write {path}: it is read-only. Give another file name.")
    with ExitStack() as cleanup:
        try:
            target = Path(os.path.realpath(path))
            name = f".{target.name[:40]}.{secrets.token_hex(4)}.partial"
            draft = cleanup.enter_context(leftovers.temporary(target.with_name(name)))
            draft.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, draft)
        except OSError as error:
            raise UsageError(
                f"Cannot write {path}: {error.strerror}. "
                "Choose a folder that exists and is writable."
            ) from error
        yield _Draft(draft, target)


@contextmanager
def _synced(path: Path) -> Iterator[BinaryIO]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _reporting_a_full_disk(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in NO_ROOM:
            raise UsageError(f"Cannot write {path}: {error.strerror}. Free some space.") from error
        raise


def _publish(drafts: list[_Draft]) -> None:
    """Give each finished draft its name. If that fails, the work in them is not thrown away."""
    for position, draft in enumerate(drafts):
        try:
            draft.path.replace(draft.target)
        except OSError as error:
            if not draft.path.exists():
                raise UsageError(
                    f"Cannot write {draft.target}: its folder was moved or emptied during the run. "
                    "Run the command again."
                ) from error
            waiting = drafts[position:]
            for each in waiting:
                leftovers.keep(each.path)
            renames = ", and ".join(f"{each.path} to {each.target.name}" for each in waiting)
            raise UsageError(
                f"Cannot replace {draft.target}: {error.strerror}. The finished work is kept. "
                f"Close any program that has the file open, and rename {renames}."
            ) from error
