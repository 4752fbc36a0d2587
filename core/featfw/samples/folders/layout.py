"""What the folders under DATA mean: which are the parts of a split, and which are classes.

The structure decides, and names are only hints. From DATA downwards:

1. A lone wrapper around several folders is passed through.
2. Folders that are named like parts, and are built or named alike, are a split. The training part
   is read by these same steps, and the others are searched for its classes.
3. Otherwise the folders are the classes, unless they are initials, as in `a/abbey`.

Where a second reading is plausible, the layout holds the first and lists both as `doubts`.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from featfw.samples.folders.clutter import is_library
from featfw.samples.folders.folder import Folder
from featfw.samples.folders.names import (
    Role,
    class_key,
    is_batch,
    is_generic,
    is_initial,
    part_name,
    plain_role,
)
from featfw.support.errors import Reading, UsageError
from featfw.support.text import listed


class ClassFolder(NamedTuple):
    """A folder whose images, at any depth, are of the class with this name."""

    name: str
    folder: Folder


class Part(NamedTuple):
    """A part of a split, or with no role another folder beside them. It may have no classes."""

    role: Role | None
    folder: Folder
    classes: list[ClassFolder]


@dataclass
class Layout:
    """The parts that were found. The first trains, or has no role if no part can."""

    parts: list[Part]
    doubts: list[Reading] = field(default_factory=list)


def read_layout(root: Folder, class_depth: int | None = None) -> Layout:
    """Find the parts and the classes, or take those at `class_depth` and look for no split."""
    if class_depth is not None:
        if class_depth < 1:
            raise UsageError(f"The class depth is a number of levels from 1 up, not {class_depth}.")
        return Layout([Part("train", root, _as_classes(root.below(class_depth)))])
    folder = _unwrapped(root)
    if roles := _roles(folder):
        return _read_split(folder, roles)
    return _read_splits_within_classes(folder) or _read_classes(folder)


def read_held_out(folder: Folder, role: Role | None, known: Collection[str]) -> Part:
    """Find the classes of a part that does not train. `known` has the training classes' keys."""
    inner = folder
    while len(inner.filled) == 1 and class_key(inner.filled[0].name) not in known:
        inner = inner.filled[0]
    for level in (inner.filled, _behind_initials(inner)):
        if any(class_key(found.name) in known for found in level):
            return Part(role, inner, _as_classes(level))
    # Unlabelled photos are often put in one folder, such as `test/images`, for a loader's sake.
    found = _unwrapped(folder).filled
    names = [name for name in (f.name for f in found) if class_key(name) != class_key(folder.name)]
    labelled = role is not None and not all(is_generic(n) or is_batch(n) for n in names)
    return Part(role, folder, _as_classes(found) if labelled else [])


def class_keys(part: Part) -> set[str]:
    """Return the keys of a part's classes."""
    return {class_key(name) for name, _ in part.classes}


def _unwrapped(folder: Folder) -> Folder:
    """Return the folder inside any lone wrappers. A lone class, as in `indoor/2024`, is none."""
    inner = folder
    while len(inner.filled) == 1 and inner.is_nested and not is_library(inner.path):
        wrapper = inner.filled[0]
        if inner.parent is None and plain_role(wrapper.name) in ("test", "val"):
            break
        # A folder beside an empty one is a class, unless its name rules that out.
        beside_empty = any(not sibling.entries for sibling in inner.folders)
        generic = _wraps(inner, wrapper)
        if beside_empty and not generic:
            break
        if len(wrapper.filled) > 1 and wrapper.is_nested and (wrapper.topics or generic):
            return wrapper
        inner = wrapper
    return folder


def _wraps(outer: Folder, inner: Folder) -> bool:
    """Return whether a lone folder's name is no class's, as in `test/images` and `seg/seg`."""
    return is_generic(inner.name) or class_key(inner.name) == class_key(outer.name)


def _roles(folder: Folder) -> dict[Folder, Role]:
    """Return the sub-folders that are parts of a split. Beside `bus`, `train` is just a class."""
    named = {f: name for f in folder.folders if (name := part_name(f.name)).role}
    roles = {}
    for part, (role, stem) in named.items():
        has_twin = any(other.stem == stem and other.role != role for other in named.values())
        topics = _unwrapped(part).topics
        built_alike = any(topics & _unwrapped(f).topics for f in folder.filled if f is not part)
        holds_classes = bool(topics) and (built_alike or not stem)
        if role and (has_twin or holds_classes):
            roles[part] = role
    # A pair such as `train_station` and `test_station` is no split among many classes.
    return roles if any(part.is_nested for part in roles) or _most(roles, folder) else {}


def _read_split(folder: Folder, roles: dict[Folder, Role]) -> Layout:
    others = [f for f in folder.filled if f not in roles]
    trains = [part for part, role in roles.items() if role == "train"]
    if not trains:  # What has the classes of the test part, and is not named like one, trains.
        topics = set().union(*(_unwrapped(part).topics for part in roles))
        if any(class_key(other.name) in topics for other in others):
            return _read_classes(folder, roles)
        trains = [other for other in others if _unwrapped(other).topics & topics]
    trains = [part for part in trains if plain_role(part.name)] or trains
    layout = read_layout(trains[0]) if trains else Layout([Part(None, folder, [])])
    known = class_keys(layout.parts[0])
    layout.parts += [
        read_held_out(f, roles.get(f), known)
        for f in folder.folders
        if f not in trains[:1] and (f in roles or f in others)
    ]
    # With no other part beside it, `train` may be a class that has sub-folders.
    alone = len(roles) == 1 and not any(part.classes for part in layout.parts[1:])
    if len(trains) > 1:
        layout.doubts = [Reading(f"To train on {f.name}", f.path) for f in trains]
    elif alone and not all(is_generic(f.name) or is_batch(f.name) for f in others):
        layout.doubts = [_look_inside(next(iter(roles))), _keep_level(folder)]
    return layout


def _read_splits_within_classes(folder: Folder) -> Layout | None:
    """Read `cat/train`, `cat/test`, `dog/train` and so on."""
    parts: dict[Role, list[ClassFolder]] = {"train": []}
    for outer in folder.filled:
        for inner in outer.filled:
            if (role := plain_role(inner.name)) is None or inner.topics:
                return None
            parts.setdefault(role, []).append(ClassFolder(outer.name, inner))
    if len(parts) < 2 or len(parts["train"]) < max(2, len(folder.filled)):
        return None
    return Layout([Part(role, folder, classes) for role, classes in parts.items()])


def _read_classes(folder: Folder, roles: dict[Folder, Role] | None = None) -> Layout:
    """Read a folder of classes, among which there may be a test part or a copy of them all."""
    if deeper := _behind_initials(folder):
        return Layout([Part("train", folder, _as_classes(deeper))])
    if len(folder.folders) == 1 and _wraps(folder, folder.folders[0]) and not roles:
        return Layout([Part("train", folder, [])])
    roles, keys = roles or {}, {class_key(f.name) for f in folder.filled}
    apart = [
        f
        for f in folder.folders
        if f in roles or len(_unwrapped(f).topics & keys - {class_key(f.name)}) > 1
    ]
    train = Part("train", folder, _as_classes([f for f in folder.folders if f not in apart]))
    rest = [read_held_out(f, roles.get(f), class_keys(train)) for f in apart]
    return Layout([train, *rest], _doubts(folder, [f for f in folder.filled if f not in apart]))


def _doubts(folder: Folder, classes: list[Folder]) -> list[Reading]:
    """Return the plausible readings, if these folders may not be the classes after all."""
    if splits := [f for f in classes if len(_roles(_unwrapped(f))) > 1]:
        return [_look_inside(splits[0]), _keep_level(folder)]
    topics = {f: _unwrapped(f).topics for f in classes}
    counts = Counter(key for keys in topics.values() for key in keys)
    shared = {key for key, count in counts.items() if count > 1}
    alike = [f for f, keys in topics.items() if len(keys & shared) >= max(2, len(keys) / 2)]
    all_lots = len(classes) > 1 and all(f.topics and _is_lot(f.name) for f in classes)
    if not all_lots and (len(alike) < 2 or not _most(alike, folder)):
        nested = [f for f in classes if len(topics[f]) > 1 and is_generic(f.name)]
        return [_look_inside(nested[0]), _keep_level(folder)] if nested else []
    inner = _names(_unwrapped((alike or classes)[0]).filled)
    readings = []
    if alike:
        train, test = alike[:2]
        meaning = f"To tell {inner} apart, training on {train.name} alone"
        readings.append(Reading(meaning, train.path, test.path))
    if all(_unwrapped(f) is f for f in classes):
        readings.append(Reading(f"To tell {inner} apart in all of them", folder.path, depth=2))
    return [*readings, _keep_level(folder)]


def _is_lot(name: str) -> bool:
    """Return whether a name is that of a batch, or of a range of initials such as `A-M`."""
    return is_batch(name) or (len(name) == 3 and name[1] == "-")


def _behind_initials(folder: Folder) -> list[Folder]:
    """Return `a/abbey`, `b/beach` and so on, or nothing if the folder is not ordered that way."""
    if not all(len(initial.name) == 1 and initial.is_nested for initial in folder.filled):
        return []
    pairs = [(initial, inner) for initial in folder.filled for inner in initial.folders]
    ordered = all(is_initial(initial.name, of=inner.name) for initial, inner in pairs)
    return [inner for _, inner in pairs] if ordered else []


def _look_inside(folder: Folder) -> Reading:
    return Reading(f"To use only {folder.name}", folder.path)


def _keep_level(folder: Folder) -> Reading:
    return Reading(f"To tell {_names(folder.filled)} apart", folder.path, depth=1)


def _most(some: Collection[Folder], folder: Folder) -> bool:
    return 2 * len(some) >= len(folder.filled)


def _names(folders: list[Folder]) -> str:
    return listed([folder.name for folder in folders], most=4)


def _as_classes(folders: list[Folder]) -> list[ClassFolder]:
    return [ClassFolder(folder.name, folder) for folder in folders]
