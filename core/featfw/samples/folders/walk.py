"""Finding the photographs in a folder."""

import logging
import os
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from featfw.images.decode import ACCEPTED, ImageLike, has_image_header, is_image_like, name_of
from featfw.images.formats import IMAGE_SUFFIXES, OTHER_MEDIA
from featfw.samples.folders.clutter import is_sorted_into, visible_entries
from featfw.support.atomic import expand_home
from featfw.support.errors import UsageError
from featfw.support.text import counted, listed

log = logging.getLogger("featfw")

# Files and folders; and those or images in any other form.
type Inputs = str | Path | Iterable[str | Path]
type AnyInputs = ImageLike | Iterable[ImageLike]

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
            elif inner and is_sorted_into(entry.path, say_so=other_media is not None):
                continue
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


def listed_sources(inputs: AnyInputs) -> list[ImageLike]:
    """Return one image or folder, or several, as a list in which each path is a `Path`."""
    # An open file and an array can be iterated too.
    is_one = is_image_like(inputs) and getattr(inputs, "ndim", 2) in (2, 3)
    sources: list[Any] = [inputs] if is_one or not isinstance(inputs, Iterable) else list(inputs)
    for source in sources:
        if not is_image_like(source):
            raise TypeError(f"{ACCEPTED}; not {type(source).__name__}.")
    return [expand_home(s) if isinstance(s, str | os.PathLike) else s for s in sources]


def listed_inputs(inputs: AnyInputs) -> list[Path]:
    """Return one path, or several, as a list, for a job that only files will do for."""
    if len(paths := paths_among(sources := listed_sources(inputs))) < len(sources):
        raise UsageError("This takes files and folders. Save the images, and give their paths.")
    return paths


def paths_among(sources: Iterable[ImageLike]) -> list[Path]:
    """Return the paths among some `listed_sources`."""
    return [source for source in sources if isinstance(source, Path)]


def expand_sources(inputs: AnyInputs) -> list[tuple[Path | None, Sequence[ImageLike]]]:
    """Return each input folder with the images below it, and None with each other input."""
    expanded: list[tuple[Path | None, Sequence[ImageLike]]] = []
    other_media: Counter[str] = Counter()
    for source in listed_sources(inputs):
        if not isinstance(source, Path):
            expanded.append((None, [source]))
        elif not os.path.isdir(source):  # noqa: PTH112 (it never raises)
            expanded.append((None, [str(source)]))
        else:
            expanded.append((source, find_images(source, other_media)))
            if not expanded[-1][1]:
                log.warning("There are no images in %s.", source)
    report_other_media(other_media)
    if not any(images for _, images in expanded):
        raise UsageError("Found no images. Give image files, or folders that hold some.")
    return expanded


def list_sources(inputs: AnyInputs) -> list[ImageLike]:
    """Return the images of `expand_sources` in one list."""
    return [image for _, found in expand_sources(inputs) for image in found]


def list_images(inputs: Inputs) -> list[str]:
    """Return the path of each file, and of each image below each folder."""
    return list(map(str, list_sources(listed_inputs(inputs))))


def source_names(sources: Iterable[ImageLike]) -> list[str]:
    """Return each image's path, or else its position in words."""
    return [name_of(source) or f"image {number}" for number, source in enumerate(sources)]


def file_identity(path: str | Path) -> object:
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
