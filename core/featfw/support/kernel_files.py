"""Where compiled kernels are kept. This needs no Numba, so that `featfw cache` starts quickly."""

import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from featfw.support.environment import cache_folder


def kernel_folders() -> list[Path]:
    """Return the folders to look in. A new kernel goes into the first that can be written."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen).expanduser() / "featfw-kernels"]
    homes = dict.fromkeys([platformdirs.user_cache_path("featfw"), cache_folder()])
    return [home / "kernels" for home in homes]


def kernel_files() -> dict[Path, os.stat_result]:
    """Return every compiled kernel's file, with its size and times."""
    files = {}
    for folder in kernel_folders():
        for file in folder.glob("*.nbc"):
            with suppress(OSError):  # Another run has just removed it.
                files[file] = file.stat()
    return files


def clear_kernels() -> int:
    """Delete the compiled kernels, and return the bytes freed."""
    files = kernel_files()
    for file in files:
        file.unlink(missing_ok=True)
    return sum(status.st_size for status in files.values())
