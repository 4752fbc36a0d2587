"""What the folders under DATA mean: a split, classes, or both."""

import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from featfw.data.walk import children, find_images
from featfw.support.errors import UsageError

_PART_NAMES = {
    "train": ("train", "training"),
    "test": ("test", "testing"),
    "val": ("val", "valid", "validation"),
}


def class_key(name: str) -> str:
    """Return the form in which `Indoor`, `indoor ` and both Unicode spellings of `café` agree."""
    return _tidy(name).casefold()


@dataclass
class ClassFolders:
    """The images of a folder that holds one sub-folder for each class."""

    names: dict[str, str] = field(default_factory=dict)
    images: dict[str, list[str]] = field(default_factory=dict)
    loose: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> "ClassFolders":
        """List a folder. `names` and `images` are keyed by `class_key`."""
        folders, loose = children(folder)
        found = cls(loose=loose)
        for sub in folders:
            key = class_key(sub.name)
            found.names.setdefault(key, _tidy(sub.name))
            found.images.setdefault(key, []).extend(find_images(sub))
        return found


def split_parts(root: Path) -> dict[str, Path]:
    """Return the `train`, `test` and `val` folders of a split, or nothing if `root` holds classes.

    Beside `bus` and `car`, a `train` folder of photos is a class. It is a part of a split if it
    holds folders and no photos, or if another part stands beside it.
    """
    parts: dict[str, Path] = {}
    folders = children(root)[0]
    for folder in folders:
        for part, names in _PART_NAMES.items():
            if class_key(folder.name) in names and parts.setdefault(part, folder) != folder:
                raise UsageError(
                    f"Both {parts[part]} and {folder} could be the {part} part. Keep one."
                )
    if len(parts) == 1 and len(folders) > 1:
        inner_folders, inner_images = children(*parts.values())
        if inner_images or not inner_folders:
            return {}
    return parts


def images_with_labels(expanded: list[tuple[Path | None, list[str]]]) -> list[tuple[str, str]]:
    """Return each image that `expand_inputs` found, with its class or "".

    The class is the first folder below the input, or below its `train` or `test`. Photos that lie
    directly in one of several input folders take that folder's name.
    """
    several = sum(folder is not None for folder, _ in expanded) > 1
    spellings: dict[str, str] = {}
    labelled = []
    for folder, images in expanded:
        if folder is None:
            labelled.append((images[0], ""))
            continue
        parts = {part.name for part in split_parts(folder).values()}
        own_name = folder.resolve().name if several and not parts else ""
        for image in images:
            below = image[len(str(folder)) :].lstrip(os.sep).split(os.sep)[:-1]  # noqa: PTH206
            below = below[1:] if below and below[0] in parts else below
            name = below[0] if below else own_name
            labelled.append((image, spellings.setdefault(class_key(name), _tidy(name))))
    return labelled


def split_classes(folders: Iterable[Path], labels: Iterable[str]) -> list[str]:
    """Return the classes in all parts of the splits that these folders are, or belong to.

    A split that has none of the folders' `labels` only happens to lie around them, and is ignored.
    """
    keys = set(map(class_key, set(labels)))
    names: list[str] = []
    for root in dict.fromkeys(map(_possible_root, folders)):
        with suppress(UsageError):  # Folders that are not inputs may be unreadable or ambiguous.
            parts = split_parts(root).values()
            found = [_tidy(folder.name) for part in parts for folder in children(part)[0]]
            names += found if keys.intersection(map(class_key, found)) else []
    return sorted({class_key(name): name for name in names}.values())


def _possible_root(folder: Path) -> Path:
    """Return `data` for `data/test` and `data/test/forest`, and any other folder as it is."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (a link is a part where it stands)
    for part in (folder, folder.parent):
        if any(class_key(part.name) in names for names in _PART_NAMES.values()):
            return part.parent
    return folder


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()
