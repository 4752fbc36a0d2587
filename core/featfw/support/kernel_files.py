"""Where compiled kernels are kept. This needs no Numba, so that `featfw cache` starts quickly."""

import os
from pathlib import Path

import platformdirs

from featfw.support.environment import cache_folder, file_statuses

CHECKSUM_SUFFIX = ".nbsum"


def kernel_folders() -> list[Path]:
    """Return the folders that kernels may be kept in. The first that can be written is used."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen).expanduser() / "featfw-kernels"]
    homes = dict.fromkeys([platformdirs.user_cache_path("featfw"), cache_folder()])
    return [home / "kernels" for home in homes]


def kernel_files() -> dict[Path, os.stat_result]:
    """Return the files of every compiled kernel, with their sizes and times."""
    patterns = "*.nbi", "*.nbc", f"*{CHECKSUM_SUFFIX}"
    folders = kernel_folders()
    return file_statuses(file for one in folders for name in patterns for file in one.glob(name))
