"""From a folder of classes, or a split of those, to samples."""

import logging
from collections import Counter
from pathlib import Path

from featfw.samples.folders.folder import Folder
from featfw.samples.folders.layout import Layout, Part, class_keys, read_held_out, read_layout
from featfw.samples.folders.names import class_key, first_spellings, plain_role, tidy
from featfw.samples.folders.walk import find_images, report_other_media
from featfw.samples.splits import check_classes
from featfw.samples.table import LeftOut, Samples
from featfw.support.errors import AmbiguousFolderError, Reading, UsageError, suggest
from featfw.support.text import counted, listed

log = logging.getLogger("featfw")

_LAYOUT = "Give a folder that holds one folder of photos for each class."


def read_data_set(
    data: str | Path,
    test: str | Path | None = None,
    *,
    class_depth: int | None = None,
    testing: bool = True,
    every_part: bool = False,
    masks: str | Path | None = None,
) -> Samples:
    """List DATA: a folder per class, or `train/` and `test/` that hold those.

    `test` names another folder to test on. Without `testing`, only the training part is read.
    With `every_part`, all the labelled parts beside it are tested on, whatever else is said.
    A folder of `masks` is no class.
    """
    given = None if test is None else Folder.root(test, masks)
    layout = read_layout(Folder.root(data, test, masks), class_depth)
    train = layout.parts[0]
    if given:
        tests = [_given_test_part(given, class_keys(train), class_depth)]
    else:
        tests = _test_parts(layout) if testing and not every_part else []
    _stop_if_in_doubt(Path(data), layout, tests, may_name_test=testing and not given)
    if every_part:
        held_out = [p for p in layout.parts[1:] if p.role in ("test", "val") and p.classes]
        tests = held_out + (tests if given else [])
    if train.role is None:
        raise UsageError(f"{train.folder.path} has a part to test on, but no train/. {_LAYOUT}")

    spellings = first_spellings([tidy(name) for name, _ in train.classes])
    keys = sorted(spellings)
    other_media: Counter[str] = Counter()
    rows = [
        (path, label, part is not train)
        for part in (train, *tests)
        for label, paths in enumerate(_images_by_class(part, keys, train, other_media))
        for path in paths
    ]
    paths, labels, tested = zip(*rows, strict=True)
    classes, loose = [spellings[key] for key in keys], _loose_images([train, *tests])
    samples = Samples.of(paths, classes, labels, tested=tested, left_out=loose)
    check_classes(samples.training)
    _say_what_was_understood(layout, classes, tests, testing)
    report_other_media(other_media)
    if loose:
        count = counted(len(loose), "image")
        log.warning("Skipping %s in no class folder, such as %s", count, loose[0].path)
    return samples


def read_test_set(
    data: str | Path, known: set[str], class_depth: int | None, masks: str | Path | None = None
) -> Samples:
    """List the test part of a folder, or else all its classes. `known` has the expected keys."""
    part = _given_test_part(Folder.root(data, masks), known, class_depth)
    spellings = first_spellings([tidy(name) for name, _ in part.classes])
    keys = sorted(spellings)
    other_media: Counter[str] = Counter()
    images = _images_by_class(part, keys, part, other_media)
    if part.folder.parent:
        log.info("Testing on %s.", _place(part))
    report_other_media(other_media)
    labels = [label for label, paths in enumerate(images) for _ in paths]
    paths = [path for paths in images for path in paths]
    return Samples.of(paths, [spellings[k] for k in keys], labels, left_out=_loose_images([part]))


def _stop_if_in_doubt(data: Path, layout: Layout, tests: list[Part], may_name_test: bool) -> None:
    found = tests[0].folder.path if tests else None
    readings = [
        r._replace(test=(r.test or found) if may_name_test else None) for r in layout.doubts
    ]
    if not readings and len(tests) > 1:
        readings = [Reading(f"To test on {p.folder.name}", data, p.folder.path) for p in tests]
    if readings:
        raise AmbiguousFolderError(data, readings)


def _test_parts(layout: Layout) -> list[Part]:
    """Return the labelled parts with the best claim to be tested on."""
    for role in ("test", "val"):
        if parts := [part for part in layout.parts if part.role == role and part.classes]:
            return [part for part in parts if plain_role(part.folder.name)] or parts
    return []


def _given_test_part(folder: Folder, known: set[str], class_depth: int | None) -> Part:
    layout = read_layout(folder, class_depth)
    if tests := _test_parts(layout):
        return tests[0]
    if class_depth is not None or class_keys(layout.parts[0]) & known:
        return layout.parts[0]
    return read_held_out(folder, "test", known)


def _images_by_class(
    part: Part, keys: list[str], train: Part, other_media: Counter[str]
) -> list[list[str]]:
    """List the images of a part, in the order of the training classes' `keys`."""
    images: dict[str, list[str]] = {key: [] for key in keys}
    for name, folder in part.classes:
        found = find_images(folder.path, other_media)
        if found and class_key(name) not in images:
            raise UsageError(
                f"The test class '{tidy(name)}' is not in {train.folder.path}. "
                f"Add it there, or rename or remove it. {suggest(class_key(name), keys)}"
            )
        images.get(class_key(name), []).extend(found)
    if not any(images.values()):
        raise UsageError(f"{part.folder.path} has no class folders with images. {_LAYOUT}")
    return list(images.values())


def _loose_images(parts: list[Part]) -> list[LeftOut]:
    folders = [above for p in parts for _, folder in p.classes for above in folder.ancestors()]
    images = [image for folder in dict.fromkeys(folders) for image in folder.images]
    return [LeftOut(image, "not in a class folder") for image in images]


def _say_what_was_understood(
    layout: Layout, classes: list[str], tests: list[Part], testing: bool
) -> None:
    """Log one line, unless DATA simply holds a folder of photos for each class."""
    train, *others = layout.parts
    at_top = all(len(list(folder.ancestors())) == 1 for _, folder in train.classes)
    if at_top and not others and not all(folder.topics for _, folder in train.classes):
        return
    clauses = [f"Training on {listed(classes, most=4)} in {_place(train)}"]
    if testing:
        clauses.append(
            f"testing on {listed(list(map(_place, tests))) or 'a share of those photos'}"
        )
    unused = [
        _place(part) + ("" if part.classes or not part.role else " (it has no labelled photos)")
        for part in others
        if part not in tests
    ]
    if unused:
        clauses.append(f"not using {listed(unused, most=4)}")
    log.info("%s.", "; ".join(clauses))


def _place(part: Part) -> str:
    """Return where a part's classes are: `data/train`, or `data/*/train` if within each class."""
    name, folder = part.classes[0] if part.classes else ("", part.folder)
    return str(
        part.folder.path / "*" / folder.name if name not in ("", folder.name) else part.folder.path
    )
