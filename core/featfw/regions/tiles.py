"""A grid of whole tiles."""

import numpy as np

from featfw.features.record import Record
from featfw.images.geometry import Header
from featfw.images.regions import Regions, check_count
from featfw.regions.finder import Marks, NoRegionsError


class Tiles:
    """Squares of one size, numbered from 1 in reading order."""

    remedy = "Give a smaller size."
    needs_most = False

    def __init__(self, side: int, step: int) -> None:
        self._side, self._step = side, step

    def marks(self, row: int, picture: Record, header: Header) -> Marks:
        width, height = header.upright_size
        lefts, tops = (range(0, each - self._side + 1, self._step) for each in (width, height))
        check_count(count := len(lefts) * len(tops))
        if not count:
            raise NoRegionsError(f"at {width}×{height}, it is smaller than a tile")
        boxes = np.full((count, 5), self._side)
        boxes[:, 0] = np.arange(1, count + 1)
        boxes[:, 1], boxes[:, 2] = np.tile(lefts, len(tops)), np.repeat(tops, len(lefts))
        return Marks(Regions.of_boxes(boxes))
