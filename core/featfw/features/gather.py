"""Getting the features of one batch: read its photos, ask the cache, and describe the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from featfw.features.batch import Batch, Column
from featfw.features.cache import Shelf, packed, recall
from featfw.features.describer import Describer, Photo
from featfw.features.store import Store
from featfw.images.decode import ImageLike, is_encoded
from featfw.support.errors import UnreadableImageError


class Order(NamedTuple):
    """Some photos with their names and signatures, and whether to cache their features."""

    sources: list[ImageLike]
    names: list[str]
    signatures: list[bytes]
    keep_features: bool


class Gathered(NamedTuple):
    """What became of an order.

    Attributes:
        known: A row for each photo, with its digest or its error, and its answer if that is cached.
        rows: The other photos: those that could be read, and have no cached answer.
        features: A row for each of those.
        described: How many photos had to be decoded.
    """

    known: Batch
    rows: list[int]
    features: Batch
    described: int


@dataclass(frozen=True)
class Gatherer:
    """How orders are met, on a thread or in a worker process.

    Attributes:
        columns: Those of the batches that the caller wants: the describer's, or an answer's.
        digests: Whether each photo's digest is needed.
        answers: Where answers are cached, if they are.
    """

    describer: Describer
    columns: list[Column]
    digests: bool
    answers: Shelf | None

    def gather(
        self,
        order: Order,
        store: Store | None,
        describe: Callable[[Sequence[Photo]], Batch] | None = None,
    ) -> Gathered:
        """Meet an order. `describe` may take the place of the describer's own method."""
        known = Batch.empty(len(order.sources), self.columns)
        photos = self._read(order, known)
        if store and self.answers:
            recall(store, self.answers, known, list(photos))
        rows = known.unfinished
        features = Batch.empty(len(rows), self.describer.columns)
        features.digests[:] = [known.digests[row] for row in rows]
        shelf = Shelf("features", self.describer.keys if store else [])
        if store:
            recall(store, shelf, features, range(len(rows)))
        lacking, filled = features.unfinished, features.filled.tolist()
        wanted = [[column for column, has in enumerate(filled[row]) if not has] for row in lacking]
        described = (describe or self.describer.describe)(
            [photos[rows[row]]._replace(wanted=w) for row, w in zip(lacking, wanted, strict=True)]
        )
        features.paste(lacking, described)
        if store:
            signed = zip(order.signatures, known.digests, strict=True)
            files = {signature: digest for signature, digest in signed if signature and digest}
            new = packed(shelf, described) if order.keep_features else {}
            store.put({"files": files, "features": new})
        return Gathered(known, rows, features, len(lacking))

    def _read(self, order: Order, known: Batch) -> dict[int, Photo]:
        """Return the photos that can be read, by row, and give the batch digests and errors."""
        photos = {}
        for row, (source, name) in enumerate(zip(order.sources, order.names, strict=True)):
            try:
                photos[row] = self.describer.read(source, name, digest=self.digests)
                known.digests[row] = photos[row].digest
            except UnreadableImageError as error:
                if not is_encoded(source):  # The caller's own picture is at fault.
                    raise
                known.errors[row] = str(error)
        return photos
