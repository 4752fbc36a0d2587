"""Counting only a region's own pixels, and not the fill around them."""

from collections.abc import Callable
from itertools import pairwise, product

import numpy as np

from featfw import Array, Image
from featfw_plugins.descriptors.grid import cell_edges


def mask_of(image: Image) -> Array | None:
    """Return the mask, or None if all pixels count."""
    return image.mask if image.is_masked else None


def own_pixels(image: Image) -> Image:
    """Return the pixels that count, for a descriptor that ignores where they are."""
    return image.view(_in_a_row) if image.is_masked else image


def by_cell(values: Array, mask: Array, grid: int, pool: Callable[[Array], Array]) -> Array:
    """Pool the values that a mask keeps in each cell of a grid. An empty cell gives zeros.

    `values` ends in H×W, and `pool` is given an array that ends in 1×N.
    """
    if grid == 1:
        return pool(_kept(values, mask)).ravel()
    rows, columns = (pairwise(cell_edges(side, grid)) for side in mask.shape)
    pooled = {}
    for cell, ((top, bottom), (left, right)) in enumerate(product(rows, columns)):
        if (own := mask[top:bottom, left:right]).any():
            pooled[cell] = pool(_kept(values[..., top:bottom, left:right], own)).ravel()
    zeros = np.zeros_like(next(iter(pooled.values())))
    return np.concatenate([pooled.get(cell, zeros) for cell in range(grid**2)])


def _kept(values: Array, mask: Array) -> Array:
    row = values.reshape(*values.shape[:-2], 1, -1).compress(mask.ravel(), axis=-1)
    row.flags.writeable = False  # Views are read-only too, so a kernel compiles only once.
    return row


def _in_a_row(image: Image) -> Image:
    return Image(image.pixels[image.mask][None])
