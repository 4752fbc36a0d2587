"""The regions that a segmenter finds."""

import hashlib
import json
from typing import cast

from featfw.cache.keys import plugin_key
from featfw.cache.store import Store
from featfw.features.record import Record
from featfw.images.geometry import Header
from featfw.images.image import with_remarks
from featfw.images.opening import Content, full_image
from featfw.images.region import checked_labels
from featfw.images.regions import Regions
from featfw.images.rendering import Rendering
from featfw.interfaces.kinds import Segmenter
from featfw.regions.finder import Marks, NoRegionsError
from featfw.support.errors import UsageError


class Segmenting:
    """Runs a segmenter on each picture at its full size, unless the cache has its answer."""

    remedy = "Try another segmenter, or give --masks."
    needs_most = True

    def __init__(
        self, segmenter: Segmenter, pieces: bool, rendering: Rendering, store: Store
    ) -> None:
        self._segmenter, self._pieces = segmenter, pieces
        self._rendering, self._store = rendering, store
        self._key = plugin_key(segmenter, (pieces, rendering)) if store.is_open else b""
        segmenter.import_libraries()

    def marks(self, row: int, picture: Record, header: Header) -> Marks:
        key = hashlib.sha256(self._key + picture.digest).digest()
        if kept := self._store.get("features", [key]).get(key):
            text, _, packed = kept.partition(b"\n")
            regions, remarks = Regions.unpacked(packed), json.loads(text)
        else:
            regions, remarks = with_remarks(self._segmented, picture)
            self._store.put(
                "features", {key: json.dumps(remarks).encode() + b"\n" + regions.packed()}
            )
        if not regions:
            raise NoRegionsError(f"{self._segmenter.spec} finds no region in it")
        return Marks(regions, notes=[f"{self._segmenter.name} {remark}" for remark in remarks])

    def _segmented(self, picture: Record) -> Regions:
        image = full_image(cast(Content, picture.content), self._rendering)
        with self._segmenter.blamed(f"on {picture.name}"):
            labels = self._segmenter.segment(image)
        try:
            labels = checked_labels(labels, (image.width, image.height))
        except UsageError as error:
            raise self._segmenter.fault(
                f"returned no label image for {picture.name}. {error}"
            ) from None
        return Regions.of_labels(labels, pieces=self._pieces)
