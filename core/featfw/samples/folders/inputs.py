"""From files and folders to samples that are described, but not trained on."""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from featfw.images.decode import name_of
from featfw.samples.folders.folder import Folder
from featfw.samples.folders.layout import read_layout
from featfw.samples.folders.names import class_key, first_spellings, part_name, plain_role, tidy
from featfw.samples.folders.walk import AnyInputs, Inputs, expand_sources, listed_inputs
from featfw.samples.table import NO_LABEL, Samples
from featfw.support.errors import UsageError
from featfw.support.text import listed

log = logging.getLogger("featfw")


def read_inputs(
    inputs: AnyInputs, class_depth: int | None = None, masks: str | Path | None = None
) -> Samples:
    """Return the images of `expand_sources`, labelled where they lie in a class folder.

    Photos that lie directly in one of several input folders take that folder's name. Those in
    the other parts of a split than the training part are marked as `tested`.
    """
    expanded = expand_sources(inputs)
    several = sum(folder is not None for folder, _ in expanded) > 1
    spellings: dict[str, str] = {}
    labelled, held_out = [], set()
    for folder, images in expanded:
        if folder is None:
            labelled.append((images[0], ""))
            continue
        layout = read_layout(Folder.root(folder, masks), class_depth)
        names = {f.path: name for part in layout.parts for name, f in part.classes}
        held_out |= {f.path for part in layout.parts[1:] for _, f in part.classes}
        held_out |= {part.folder.path for part in layout.parts[1:] if not part.classes}
        if layout.doubts or any(path.parent != folder for path in names):
            remedy = " For deeper folders, give --class-depth." if layout.doubts else ""
            found = listed(sorted(set(names.values())), most=4)
            log.info("The labels in %s are %s.%s", folder, found, remedy)
        if several and len(layout.parts) == 1:
            names[folder] = folder.resolve().name
        for image in images:
            name = next((names[above] for above in Path(str(image)).parents if above in names), "")
            labelled.append((image, spellings.setdefault(class_key(name), tidy(name))))
    classes = sorted({name for _, name in labelled} - {""})
    labels = {name: label for label, name in enumerate(classes)} | {"": NO_LABEL}
    sources = [source for source, _ in labelled]
    held_out |= {f for f, _ in expanded if f and plain_role(f.name) not in (None, "train")}
    paths = (Path(name_of(source)) for source in sources) if held_out else ()
    tested = [not held_out.isdisjoint(path.parents) for path in paths] or False
    return Samples.of(sources, classes, [labels[name] for _, name in labelled], tested=tested)


def split_classes(inputs: Inputs, labels: Iterable[str]) -> list[str]:
    """Return the classes in all parts of the splits that the inputs are, or belong to.

    A split that has none of the folders' `labels` only happens to lie around them, and is ignored.
    """
    keys = set(map(class_key, set(labels)))
    folders = filter(os.path.isdir, listed_inputs(inputs))
    names: list[str] = []
    for root in dict.fromkeys(root for folder in folders for root in _possible_roots(folder)):
        with suppress(UsageError):  # Folders that are not inputs may be unreadable.
            parts = [part for part in read_layout(Folder(root)).parts if part.role]
            found = [tidy(name) for part in parts for name, _ in part.classes]
            names += found if len(parts) > 1 and keys.intersection(map(class_key, found)) else []
    return sorted(first_spellings(names).values())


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
