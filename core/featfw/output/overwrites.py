"""Refusing an output that is the same file as an input, by whatever name or link."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, combinations
from pathlib import Path

from featfw.registry.hooks import Lazy
from featfw.registry.lookup import Registry, RegistryPath
from featfw.registry.toml_file import built_in_path
from featfw.samples.folders.walk import find_images
from featfw.support.atomic import AnyPath, expand_home
from featfw.support.errors import UsageError
from featfw.support.streams import is_stream


def protect_inputs(
    outputs: Iterable[AnyPath | None], inputs: Iterable[AnyPath | None], registry: RegistryPath
) -> None:
    """Fail if an output is another output, an input, a photo in an input folder, or plugin code.

    Call it once the plugins are chosen, so that their code is loaded. Any None is passed over.
    """
    targets = [expand_home(output) for output in outputs if output]
    for first, second in combinations(targets, 2):
        if os.path.realpath(first) == os.path.realpath(second) and not is_stream(first):
            raise UsageError(f"The outputs {first} and {second} are one file. Rename one.")
    existing = {identity: target for target in targets if (identity := _identity(target))}
    if not existing:
        return
    # `check_output` has refused what is a photo by its name or content. So a folder of photos can
    # hold an output only under a second name, and need not be searched unless it has one.
    search_folders = any(target.stat().st_nlink > 1 for target in existing.values())
    for file in chain(_input_files(inputs, search_folders), _plugin_files(registry)):
        if (identity := _identity(file)) in existing:
            raise UsageError(
                f"Will not write over {existing[identity]}, which is the input {file}. "
                "Give another name."
            )


def _identity(path: AnyPath) -> tuple[int, int] | None:
    """Return what all the names of one regular file share, or None if it is no such file."""
    with suppress(OSError):
        status = Path(path).stat()
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None


def _input_files(inputs: Iterable[AnyPath | None], search_folders: bool) -> Iterator[AnyPath]:
    for path in map(expand_home, filter(None, inputs)):
        yield from find_images(path) if search_folders and os.path.isdir(path) else [path]  # noqa: PTH112 (never raises)


def _plugin_files(registry: RegistryPath) -> Iterator[AnyPath]:
    """Yield the registry files, the code that they name, and all the code that is loaded."""
    yield built_in_path()
    if registry:
        yield expand_home(registry)
        for entry in Registry(registry).entries:
            if isinstance(entry.offer, Lazy):
                module = entry.offer.target.rpartition(":")[0].strip().removesuffix(".py")
                yield entry.offer.folder / f"{module}.py"
    for loaded in list(sys.modules.values()):
        # Asking a lazy module for an attribute would make it import more.
        if file := getattr(loaded, "__dict__", {}).get("__file__"):
            yield file
