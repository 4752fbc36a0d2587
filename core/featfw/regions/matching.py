"""Which mask or annotation belongs to which picture."""

import os
import re
from collections.abc import Sequence

from featfw.images.formats import IMAGE_SUFFIXES
from featfw.samples.folders.names import class_key

_MASK_WORDS = (
    "(?:cp_)?masks?|labels?|lbl|seg|segm|segmentations?|gt|truth|ground[-_ ]?truth|anno|"
    "annotations?|instances?|objects?|rois?|fg|foreground"
)
_MASK_MARK = re.compile(rf"[-_. ](?:{_MASK_WORDS})$|^(?:{_MASK_WORDS})[-_. ]")
_ENDINGS = IMAGE_SUFFIXES | {".ome", ".xml", ".txt"}


def match(pictures: Sequence[str], names: Sequence[str]) -> list[list[int]]:
    """Return for each picture the positions of the names that fit it.

    A name fits if it has the picture's stem, alone or with a mark such as `_mask`, and the same
    folders. Only those folders count whose names occur on both sides, so `train/images/1.jpg` and
    `labels/train/1.txt` fit. A name that two pictures would share is listed twice for each.
    """
    picture_parts = [_parts(os.path.abspath(path)) for path in pictures]  # noqa: PTH100
    name_parts = list(map(_parts, names))
    common = _folders(picture_parts) & _folders(name_parts)
    stems = {parts[-1] for parts in picture_parts}
    by_place: dict[tuple[str, ...], dict[str, list[int]]] = {}
    for position, (*folders, stem) in enumerate(name_parts):
        place = by_place.setdefault(tuple(filter(common.__contains__, folders)), {})
        own = stem if stem in stems else _stem(_MASK_MARK.sub("", stem, count=1))
        place.setdefault(own, []).append(position)

    found, owners = [], dict[int, set[str]]()
    for path, (*folders, stem) in zip(pictures, picture_parts, strict=True):
        kept = tuple(filter(common.__contains__, folders))
        endings = (kept[start:] for start in range(len(kept) + 1))
        fitting = next((by_place[each] for each in endings if each in by_place), {}).get(stem, [])
        # A name that has the picture's ending is meant for it, and not for a namesake.
        exact = [n for n in fitting if _last(names[n]) == _last(path)] if len(fitting) > 1 else []
        found.append(exact or fitting)
        for position in found[-1]:
            owners.setdefault(position, set()).add(os.path.abspath(path))  # noqa: PTH100
    return [each * 2 if len(each) == 1 < len(owners[each[0]]) else each for each in found]


def is_named_like_a_mask(path: str) -> bool:
    """Return whether a path has a mark such as `_mask`, or leads through a folder like `masks`."""
    *folders, stem = _parts(path)
    return bool(_MASK_MARK.search(stem)) or any(re.fullmatch(_MASK_WORDS, f) for f in folders)


def _parts(path: str) -> list[str]:
    *folders, name = re.split(r"[/\\]", path)
    return [*map(class_key, folders), _stem(class_key(name))]


def _last(path: str) -> str:
    return class_key(re.split(r"[/\\]", path)[-1])


def _stem(name: str) -> str:
    """Return a name without the endings of files, of which `1.jpg.png` has two."""
    while (parts := os.path.splitext(name))[1] in _ENDINGS:  # noqa: PTH122
        name = parts[0]
    # A spreadsheet drops the zeros before a number.
    return name.lstrip("0") if name.isdecimal() else name


def _folders(paths: list[list[str]]) -> set[str]:
    return {folder for *folders, _ in paths for folder in folders}
