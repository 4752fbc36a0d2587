"""Finding the photographs in a folder."""

import logging
import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from featfw.images.decode import has_image_header
from featfw.images.formats import IMAGE_SUFFIXES, OTHER_MEDIA
from featfw.samples.folders.clutter import visible_entries
from featfw.support.atomic import AnyPath, expand_home
from featfw.support.errors import UsageError
from featfw.support.text import counted, listed

log = logging.getLogger("featfw")

type Inputs = str | Path | Iterable[str | Path]

MAX_DEPTH = 100

# Files with other endings are opened, to see whether they start like an image.
_NEVER_PHOTOS = frozenset({".xmp", ".aae", ".json", ".txt", ".xml", *OTHER_MEDIA})


def is_image(entry: os.DirEntry[str]) -> bool:
    """Return whether an entry is named like an image, or else starts like one.

    A pipe or a device with such a name counts too, so that it is reported as unreadable.
    """
    if is_folder(entry):
        return False
    if (suffix := _suffix(entry)) in IMAGE_SUFFIXES:
        return True
    return (
        suffix not in _NEVER_PHOTOS and Path(entry.path).is_file() and has_image_header(entry.path)
    )


def is_folder(entry: os.DirEntry[str]) -> bool:
    """Return whether an entry is a folder or a link to one."""
    try:
        return entry.is_dir()
    except OSError:  # A link that leads to itself.
        return False


def leads_back(path: str) -> bool:
    """Return whether a link leads to a folder that holds the link."""
    link = Path(os.path.abspath(path))  # noqa: PTH100 (pathlib would keep any "..")
    return link.is_symlink() and any(
        folder.resolve().is_relative_to(link.resolve()) for folder in link.parents
    )


def walk_images(folder: str | Path, other_media: Counter[str] | None = None) -> Iterator[str]:
    """Yield the images at any depth below a folder, each once however links reach it.

    A sub-folder that cannot be listed is yielded like an image, so that it is reported as
    unreadable and not passed over. Videos and PDFs are counted in `other_media`.
    """
    seen: set[str] = set()
    # Each has a path, its real path, whether it is a folder, and its depth. Links wait until
    # last, so that a file is listed under its own name if it is here at all.
    waiting = deque([(str(folder), os.path.realpath(folder), True, 0)])
    while waiting:
        path, real, holds_more, depth = waiting.popleft()
        if real in seen:
            continue
        seen.add(real)
        if not holds_more or (entries := _entries(path, depth)) is None:
            yield path
            continue
        for entry in entries:
            if _suffix(entry) in IMAGE_SUFFIXES and entry.is_file(follow_symlinks=False):
                # Nearly every entry is a plain photo, which need not go through the queue.
                if (own := real + os.sep + entry.name) not in seen:
                    seen.add(own)
                    yield entry.path
            elif not ((inner := is_folder(entry)) or is_image(entry)):
                if other_media is not None and (kind := OTHER_MEDIA.get(_suffix(entry))):
                    other_media[kind] += 1
            elif not entry.is_symlink():
                waiting.appendleft((entry.path, real + os.sep + entry.name, inner, depth + 1))
            elif not (inner and leads_back(entry.path)):
                waiting.append((entry.path, os.path.realpath(entry.path), inner, depth + 1))


def find_images(folder: str | Path, other_media: Counter[str] | None = None) -> list[str]:
    """Return the images of `walk_images`, by name."""
    return sorted(walk_images(folder, other_media), key=lambda path: path.replace(os.sep, "\0"))


def report_other_media(counts: Counter[str]) -> None:
    """Say in one line how many videos and PDFs were among the photos."""
    if counts:
        kinds = [counted(count, kind) for kind, count in counts.most_common()]
        log.info("Passing over %s; featfw reads only photos.", listed(kinds))


def listed_inputs(inputs: AnyPath | Iterable[AnyPath]) -> list[Path]:
    """Return one path, or several, as a list."""
    return list(map(expand_home, [inputs] if isinstance(inputs, str | os.PathLike) else inputs))


def expand_inputs(inputs: Inputs) -> list[tuple[Path | None, list[str]]]:
    """Return each input folder with the images below it, and None with each other input."""
    expanded: list[tuple[Path | None, list[str]]] = []
    other_media: Counter[str] = Counter()
    for path in listed_inputs(inputs):
        if not os.path.isdir(path):  # noqa: PTH112 (it never raises)
            expanded.append((None, [str(path)]))
            continue
        expanded.append((path, find_images(path, other_media)))
        if not expanded[-1][1]:
            log.warning("There are no images in %s.", path)
    report_other_media(other_media)
    if not any(images for _, images in expanded):
        raise UsageError("Found no images. Give image files, or folders that hold some.")
    return expanded


def list_images(inputs: Inputs) -> list[str]:
    """Return the images of `expand_inputs` in one list."""
    return [path for _, found in expand_inputs(inputs) for path in found]


def file_identity(path: str) -> object:
    """Return what all the names of one file share, or else the path."""
    with suppress(OSError, ValueError):
        status = os.stat(path)  # noqa: PTH116 (no Path object per image)
        return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)
    return path


def _entries(folder: str, depth: int) -> list[os.DirEntry[str]] | None:
    if depth > MAX_DEPTH:
        raise UsageError(
            f"The folders in {Path(folder).parents[MAX_DEPTH - 1]} are nested too deeply; the "
            f"limit is {MAX_DEPTH} levels. Move the photos up, or remove those folders."
        )
    try:
        return visible_entries(folder)
    except OSError:
        return None


def _suffix(entry: os.DirEntry[str]) -> str:
    return "." + entry.name.rpartition(".")[2].lower()
