"""One annotated object, and the pixels that it covers."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from featfw.images.geometry import Size
from featfw.images.regions import Regions, runs_of
from featfw.support.arrays import Array

MAX_POINTS = 100_000
MAX_OUTLINE = 2_000_000
"""The length of one object's polygons, in pixels."""


class Shape(NamedTuple):
    """An object's number, its class or "", and its edges, where a pixel's corners are integers.

    Attributes:
        outline: If it is more than its box: polygons as lists of x and y, or COCO's run lengths.
    """

    number: int
    label: str
    edges: Sequence[float]
    outline: Any = None


def region_of(shape: Shape, size: Size) -> Regions | None:
    """Return the part of a shape that lies in a picture, if any. Damage raises `ValueError`."""
    if isinstance(shape.outline, dict):
        return _placed(_from_run_lengths(shape.outline, size), shape.number, 0, 0)
    if polygons := [_points(polygon) for polygon in shape.outline or () if len(polygon) >= 6]:
        return _from_polygons(polygons, shape.number, size)
    if len(shape.edges) != 4 or not all(map(math.isfinite, shape.edges)):
        raise ValueError("a box is not four finite numbers")
    left, top, right, bottom = (
        min(max(math.floor(edge + 0.5), 0), limit)
        for edge, limit in zip(shape.edges, size * 2, strict=True)
    )
    if left >= right or top >= bottom:
        return None
    return Regions.of_boxes(np.array([[shape.number, left, top, right - left, bottom - top]]))


def _points(polygon: Sequence[float]) -> Array:
    if len(polygon) > 2 * MAX_POINTS:
        raise ValueError(f"a polygon has {len(polygon) // 2:,} points; the limit is {MAX_POINTS:,}")
    points = np.array(polygon, float)
    if points.ndim != 1 or len(points) % 2 or not np.isfinite(points).all():
        raise ValueError("a polygon is not a list of x and y in turn")
    return points.reshape(-1, 2)


def _from_polygons(polygons: list[Array], number: int, size: Size) -> Regions | None:
    from faster_coco_eval import mask as coco

    points = np.concatenate(polygons)
    length = sum(abs(each - np.roll(each, 1, axis=0)).max(axis=1).sum() for each in polygons)
    if max(length, abs(points).max()) > MAX_OUTLINE:
        raise ValueError(f"an outline is over the limit of {MAX_OUTLINE:,} pixels")
    # It is drawn within its own box, so that the cost follows its size and not the picture's.
    corner = np.floor(points.min(axis=0)).clip(0, size).astype(int)
    width, height = (np.ceil(points.max(axis=0)).clip(0, size).astype(int) - corner).tolist()
    if not (width and height):
        return None
    parts = coco.frPyObjects([(each - corner).ravel().tolist() for each in polygons], height, width)
    return _placed(coco.decode(coco.merge(parts)), number, *corner)


def _from_run_lengths(encoded: dict[str, Any], size: Size) -> Array:
    from faster_coco_eval import mask as coco

    (width, height), counts = size, encoded["counts"]
    if encoded["size"] != [height, width]:
        raise ValueError(f"a run-length mask is not of the picture's size, {width}×{height}")
    packed = coco.frPyObjects(encoded, height, width) if isinstance(counts, list) else encoded
    return np.asarray(coco.decode(packed))


def _placed(mask: Array, number: int, x: int, y: int) -> Regions | None:
    runs, _ = runs_of(mask)
    if not len(runs):
        return None
    return Regions.of_runs(runs + np.array([y, x, 0], np.int32), np.full(len(runs), number))
