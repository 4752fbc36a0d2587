"""Finding the photographs in a folder."""

import logging
import os
import re
from collections import deque
from collections.abc import Iterable
from pathlib import Path

from featfw.images.decode import has_image_header
from featfw.images.formats import IMAGE_SUFFIXES
from featfw.support.atomic import expand_home
from featfw.support.errors import UsageError

log = logging.getLogger("featfw")

MAX_DEPTH = 100

_CLUTTER = re.compile(
    r"\..*|__MACOSX|__pycache__|@eaDir|@Recycle|#recycle|\$RECYCLE\.BIN|"
    r"System Volume Information|lost\+found|Thumbs\.db|desktop\.ini",
    re.IGNORECASE | re.DOTALL,
)
# Videos come with JPEG thumbnails (.thm) that are not the user's photos.
_NEVER_PHOTOS = frozenset({".thm", ".xmp", ".aae", ".json", ".txt", ".xml", ".mov", ".mp4"})


def visible_entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """Return what a folder holds, by name, without hidden files and systems' clutter."""
    with os.scandir(folder) as entries:
        return sorted((e for e in entries if not _CLUTTER.fullmatch(e.name)), key=lambda e: e.name)


def children(folder: Path) -> tuple[list[Path], list[str]]:
    """Return a folder's own sub-folders and images."""
    try:
        entries = visible_entries(folder)
    except OSError as error:
        raise UsageError(f"Cannot open {folder}: {error.strerror}. Give a folder.") from error
    folders = [Path(e.path) for e in entries if _is_folder(e) and not _leads_back(e.path)]
    return folders, [entry.path for entry in entries if is_image(entry)]


def is_image(entry: os.DirEntry[str]) -> bool:
    """Return whether an entry is named like an image, or else starts like one.

    A pipe or a device with such a name counts too, so that it is reported as unreadable.
    """
    if _is_folder(entry):
        return False
    suffix = "." + entry.name.rpartition(".")[2].lower()
    if suffix in IMAGE_SUFFIXES:
        return True
    return (
        suffix not in _NEVER_PHOTOS and Path(entry.path).is_file() and has_image_header(entry.path)
    )


def find_images(folder: str | Path) -> list[str]:
    """Return the images at any depth below a folder, by name, each once however links reach it.

    A sub-folder that cannot be listed is returned like an image, so that it is reported as
    unreadable and not passed over.
    """
    found: list[str] = []
    seen: set[str] = set()
    # Links wait until last, so that a file is listed under its own name if it is here at all.
    links: deque[tuple[str, bool, int]] = deque([(str(folder), True, 0)])

    def visit(path: str, real: str, is_folder: bool, depth: int) -> None:
        if real in seen:
            return
        if is_folder and depth > MAX_DEPTH:
            top = Path(path).parents[MAX_DEPTH - 1]
            raise UsageError(
                f"The folders in {top} are nested too deeply; the limit is {MAX_DEPTH} levels. "
                "Move the photos up, or remove those folders."
            )
        seen.add(real)
        try:
            entries = visible_entries(path) if is_folder else None
        except OSError:
            entries = None
        if entries is None:
            found.append(path)
        for entry in entries or ():
            inner_folder = _is_folder(entry)
            if not (inner_folder or is_image(entry)):
                continue
            if not entry.is_symlink():
                visit(entry.path, real + os.sep + entry.name, inner_folder, depth + 1)
            elif not (inner_folder and _leads_back(entry.path)):
                links.append((entry.path, inner_folder, depth + 1))

    while links:
        path, is_folder, depth = links.popleft()
        visit(path, os.path.realpath(path), is_folder, depth)
    return sorted(found, key=lambda path: path.replace(os.sep, "\0"))


def expand_inputs(inputs: str | Path | Iterable[str | Path]) -> list[tuple[Path | None, list[str]]]:
    """Return each input folder with the images below it, and None with each other input."""
    expanded: list[tuple[Path | None, list[str]]] = []
    for given in [inputs] if isinstance(inputs, str | Path) else inputs:
        path = expand_home(given)
        expanded.append((path, find_images(path)) if os.path.isdir(path) else (None, [str(path)]))  # noqa: PTH112
        if not expanded[-1][1]:
            log.warning("There are no images in %s.", path)
    if not any(images for _, images in expanded):
        raise UsageError("Found no images. Give image files, or folders that hold some.")
    return expanded


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link that leads to itself.
        return False


def _leads_back(path: str) -> bool:
    """Return whether a link leads to a folder that holds the link."""
    link = Path(os.path.abspath(path))  # noqa: PTH100 (pathlib would keep any "..")
    target = link.resolve()
    return link.is_symlink() and any(f.resolve().is_relative_to(target) for f in link.parents)
