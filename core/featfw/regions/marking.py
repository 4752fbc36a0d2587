"""From a table of pictures to a table of their regions."""

import logging
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from featfw.cache.store import Store
from featfw.features.record import Record
from featfw.images.opening import Content, header_of
from featfw.images.region import Region, regions_in
from featfw.images.regions import MarkedPicture
from featfw.images.rendering import Rendering
from featfw.interfaces.kinds import Segmenter
from featfw.regions.boxes import Boxes
from featfw.regions.finder import Finder, NoRegionsError
from featfw.regions.masks import Masks
from featfw.regions.segmenting import Segmenting
from featfw.regions.tiles import Tiles
from featfw.registry.lookup import Registry, RegistryPath
from featfw.samples.folders.names import class_key, first_spellings
from featfw.samples.region_choice import RegionChoice
from featfw.samples.table import NO_LABEL, LeftOut, Samples
from featfw.samples.tables.label_table import Columns
from featfw.support.atomic import expand_home
from featfw.support.errors import AmbiguousSamplesError, UnreadableImageError, UsageError
from featfw.support.runtime import Runtime
from featfw.support.text import counted
from featfw.support.threads import ordered_map

log = logging.getLogger("featfw")

_MOST_NAMED = 20
# Each thread holds a whole picture or its mask.
_MOST_THREADS = 4


class _Marked(NamedTuple):
    """A picture's regions, with their own labels or else its label; or why it has none."""

    regions: list[Region]
    notes: Sequence[str] = ()
    problem: str = ""


def marked(
    pictures: Samples,
    choice: RegionChoice,
    rendering: Rendering,
    registry: RegistryPath,
    runtime: Runtime,
    columns: Columns | None = None,
) -> Samples:
    """Return a row for each region, or the pictures as they are if no regions are chosen."""
    if not choice:
        return pictures
    paths = [pictures.name(row) for row in range(len(pictures))]
    finder: Finder
    with Store(runtime.cache and choice.segmenter is not None) as store:
        if choice.masks:
            finder = masks = Masks(expand_home(choice.masks), paths, choice.pieces)
            pictures = pictures.take(~masks.is_mask).without_empty_classes()
        elif choice.boxes:
            finder = Boxes(expand_home(choice.boxes), paths, columns or Columns())
        elif choice.segmenter:
            segmenter = Registry(registry).create(Segmenter, choice.segmenter)
            finder = Segmenting(segmenter, choice.pieces, rendering, store)
        else:
            finder = Tiles(*choice.grid)
        found = _find(finder, pictures, runtime)
    skipped = [
        LeftOut(pictures.name(r), each.problem) for r, each in enumerate(found) if each.problem
    ]
    _report(finder, found, skipped)
    return _table(pictures, found, skipped)


def labelled(regions: Samples) -> Samples:
    """Return a table without the regions that have no class, of their own or of their picture."""
    if not (is_unlabelled := regions.labels == NO_LABEL).any():
        return regions
    if is_unlabelled.all():
        raise UsageError(
            "The boxes have no classes. Give them some, or put the pictures in a folder per class."
        )
    log.warning("Leaving out %s without a class.", counted(int(is_unlabelled.sum()), "region"))
    return Samples.joined(regions.take(~is_unlabelled))


def _find(finder: Finder, pictures: Samples, runtime: Runtime) -> list[_Marked]:
    found: list[_Marked] = []
    threads = min(runtime.threads, _MOST_THREADS)
    results = ordered_map(partial(_mark, finder, pictures), range(len(pictures)), threads)
    with runtime.progress("Finding regions", len(pictures)) as advance, closing(results):
        for row, result in enumerate(results):
            if result.problem and runtime.strict:
                raise UnreadableImageError(f"Cannot use {pictures.name(row)}: {result.problem}.")
            found.append(result)
            advance(1)
    return found


def _mark(finder: Finder, pictures: Samples, row: int) -> _Marked:
    record = Record.of(pictures.sources[row], row)
    try:
        record.read()
        header = header_of(cast(Content, record.content))
        regions, labels, notes = finder.marks(row, record, header)
    except AmbiguousSamplesError as error:
        raise error.naming(record.name) from error
    except (NoRegionsError, UnreadableImageError) as error:
        return _Marked([], problem=str(error))
    except UsageError as error:
        raise UsageError(f"Cannot use {record.name}. {error}") from error
    own = "" if pictures.labels[row] == NO_LABEL else pictures.classes[pictures.labels[row]]
    names = [own] * len(regions) if labels is None else [label or own for label in labels]
    picture = MarkedPicture(record.source, header.upright_size, regions)
    return _Marked(regions_in(picture, names), notes)


def _report(finder: Finder, found: list[_Marked], skipped: list[LeftOut]) -> None:
    if not found:
        raise UsageError("Found only masks, and no pictures.")
    if len(skipped) == len(found) or (finder.needs_most and 2 * len(skipped) > len(found)):
        which = f"{len(skipped):,} of {len(found):,} pictures, such as " if found[1:] else ""
        path, reason = skipped[0]
        raise UsageError(f"Found no regions for {which}{path}: {reason}. {finder.remedy}")
    for path, reason in skipped[:_MOST_NAMED]:
        log.warning("Skipping %s: %s", path, reason)
    if len(skipped) > _MOST_NAMED:
        log.warning("Skipping %s.", counted(len(skipped) - _MOST_NAMED, "more picture"))
    for note, count in Counter(note for each in found for note in each.notes).items():
        first = next(each.regions[0].name for each in found if note in each.notes)
        log.warning("%s (%s, first in %s).", note, counted(count, "time"), first or "an image")


def _table(pictures: Samples, found: list[_Marked], skipped: list[LeftOut]) -> Samples:
    """Give each region its picture's row, with its own source and label."""
    regions = [region for each in found for region in each.regions]
    rows = np.repeat(np.arange(len(found)), [len(each.regions) for each in found])
    names = list(dict.fromkeys(region.label for region in regions))
    spellings = first_spellings(list(filter(None, names)))
    classes = [spellings[key] for key in sorted(spellings)]
    if set(classes) <= set(pictures.classes):  # They keep their order.
        classes = [name for name in pictures.classes if name in classes]
    by_key = {class_key(name): label for label, name in enumerate(classes)}
    numbers = {name: by_key.get(class_key(name), NO_LABEL) for name in names}
    return replace(
        pictures.take(rows),
        sources=regions,
        classes=classes,
        labels=np.array([numbers[region.label] for region in regions]),
        origins=np.arange(len(regions)),
        left_out=pictures.left_out + skipped,
    )
