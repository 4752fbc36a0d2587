"""The labels that folders give to photos which are described, but not trained on."""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from featfw.data.folder import Folder
from featfw.data.folder_names import class_key, part_name, tidy
from featfw.data.layout import read_layout
from featfw.support.errors import UsageError
from featfw.support.text import listed

log = logging.getLogger("featfw")


def images_with_labels(
    expanded: list[tuple[Path | None, list[str]]], class_depth: int | None = None
) -> list[tuple[str, str]]:
    """Return each image that `expand_inputs` found, with its class or "".

    Photos that lie directly in one of several input folders take that folder's name.
    """
    several = sum(folder is not None for folder, _ in expanded) > 1
    spellings: dict[str, str] = {}
    labelled = []
    for folder, images in expanded:
        if folder is None:
            labelled.append((images[0], ""))
            continue
        layout = read_layout(Folder(folder), class_depth)
        names = {f.path: name for part in layout.parts for name, f in part.classes}
        if layout.doubts or any(path.parent != folder for path in names):
            remedy = " For deeper folders, give --class-depth." if layout.doubts else ""
            classes = listed(sorted(set(names.values())), most=4)
            log.info("The labels in %s are %s.%s", folder, classes, remedy)
        if several and len(layout.parts) == 1:
            names[folder] = folder.resolve().name
        for image in images:
            name = next((names[above] for above in Path(image).parents if above in names), "")
            labelled.append((image, spellings.setdefault(class_key(name), tidy(name))))
    return labelled


def split_classes(folders: Iterable[Path], labels: Iterable[str]) -> list[str]:
    """Return the classes in all parts of the splits that these folders are, or belong to.

    A split that has none of the folders' `labels` only happens to lie around them, and is ignored.
    """
    keys = set(map(class_key, set(labels)))
    names: list[str] = []
    for root in dict.fromkeys(root for folder in folders for root in _possible_roots(folder)):
        with suppress(UsageError):  # Folders that are not inputs may be unreadable.
            parts = [part for part in read_layout(Folder(root)).parts if part.role]
            found = [tidy(name) for part in parts for name, _ in part.classes]
            names += found if len(parts) > 1 and keys.intersection(map(class_key, found)) else []
    return sorted({class_key(name): name for name in reversed(names)}.values())


def _possible_roots(folder: Path) -> list[Path]:
    """Return the folder, and `data` too if it is `data/test` or `data/test/test/forest`."""
    folder = Path(os.path.abspath(folder))  # noqa: PTH100 (a link is a part where it stands)
    parts = [above for above in (folder, *folder.parents[:2]) if _is_part(above)]
    return [folder, *(part.parent for part in parts)]


def _is_part(folder: Path) -> bool:
    """Return whether a folder is named like a part, and so is one beside it."""
    with suppress(UsageError):
        role, stem = part_name(folder.name)
        beside = (part_name(f.name) for f in Folder(folder.parent).folders if role)
        return any(name.role not in (None, role) and name.stem == stem for name in beside)
    return False
