"""Annotated boxes and outlines."""

import logging
from collections.abc import Sequence
from pathlib import Path

from featfw.features.record import Record
from featfw.images.geometry import Header
from featfw.images.regions import Regions, check_count
from featfw.regions.annotations import Annotation, blaming, read_annotations
from featfw.regions.finder import Marks, NoRegionsError
from featfw.regions.matching import match
from featfw.regions.shapes import region_of
from featfw.samples.tables.label_table import Columns
from featfw.support.errors import UsageError
from featfw.support.text import counted, listed

log = logging.getLogger("featfw")

_EMPTY_NOTE = "Boxes that have no area within their picture were skipped"


class Boxes:
    """Gives each picture the objects that its annotation has."""

    # In a set for detection, most pictures may well have no object.
    needs_most = False

    def __init__(self, place: Path, paths: Sequence[str], options: Columns) -> None:
        self._place, self._annotations = place, read_annotations(place, options)
        self._fitting = match(paths, [annotation.name for annotation in self._annotations])
        self.remedy = f"The annotations in {place.absolute()} go by the pictures' paths or stems."
        used = {position for fitting in self._fitting for position in fitting}
        unused = [each.name for n, each in enumerate(self._annotations) if n not in used]
        if unused:
            count = counted(len(unused), "annotation")
            log.info("No picture here fits %s in %s, such as '%s'.", count, place, unused[0])

    def marks(self, row: int, picture: Record, header: Header) -> Marks:
        annotation, size = self._annotation_for(row), header.upright_size
        try:
            with blaming(annotation.file):
                check_count(len(shapes := annotation.shapes(size)))
                regions = [region_of(shape, size) for shape in shapes]
        except UsageError as error:
            raise NoRegionsError(str(error).removesuffix(".")) from error
        notes = [_EMPTY_NOTE] * regions.count(None)
        if len(notes) == len(regions):
            raise NoRegionsError(f"{annotation.file} has no box within it")
        labels = [shape.label for shape, region in zip(shapes, regions, strict=True) if region]
        return Marks(Regions.joined(list(filter(None, regions))), labels, notes)

    def _annotation_for(self, row: int) -> Annotation:
        fitting = [self._annotations[position] for position in self._fitting[row]]
        if not fitting:
            raise NoRegionsError(f"it has no annotation in {self._place}")
        if len(fitting) > 1:
            names = list(dict.fromkeys(f"'{annotation.name}'" for annotation in fitting))
            doubt = "each be its annotation" if names[1:] else "be meant for it or for a namesake"
            raise NoRegionsError(f"in {self._place}, {listed(names, most=4)} could {doubt}")
        return fitting[0]
