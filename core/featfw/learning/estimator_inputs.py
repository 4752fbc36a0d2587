"""Checking the `X`, `sample_weight` and `groups` that an estimator is given."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image as Pillow
from sklearn.utils import check_array
from sklearn.utils.validation import check_consistent_length, column_or_1d

from featfw.images.decode import is_encoded
from featfw.images.region import Region, Source
from featfw.support.arrays import Array
from featfw.support.errors import UsageError


def group_names(groups: Iterable[Any], images: list[Source]) -> Array:
    """Number the distinct values, so that they need not be text, and their case counts."""
    values = column_or_1d(np.array(groups, object))
    check_consistent_length(images, values)
    numbers: dict[object, int] = {}
    return np.array([str(numbers.setdefault(value, len(numbers))) for value in values])


def checked_weights(given: ArrayLike | None, count: int) -> Array:
    """Return a weight for each of `count` images. None gives 1 for each."""
    if given is None or np.ndim(given) == 0:
        given = np.full(count, 1 if given is None else given)
    weights = check_array(
        given, dtype=float, ensure_2d=False, ensure_min_samples=0, input_name="sample_weight"
    )
    if weights.shape != (count,) or (weights < 0).any() or (count and not weights.any()):
        raise UsageError(
            f"sample_weight needs a number for each of the {count} images: none below zero, "
            "and not all zero."
        )
    return np.asarray(weights)


def checked_images(samples: Any) -> list[Source]:
    """Return the images of a list, an array or a data frame of one column."""
    if hasattr(samples, "to_numpy"):  # A data frame would yield its column names.
        samples = samples.to_numpy()
        if samples.ndim == 2 and samples.shape[1] != 1:
            raise UsageError(
                f"X has {samples.shape[1]} columns. Give just the one with the images."
            )
    if isinstance(samples, np.ndarray) and samples.shape[1:] == (1,) and samples.dtype.kind in "OU":
        samples = samples[:, 0]
    one_array = isinstance(samples, np.ndarray) and samples.ndim == 3 and samples.shape[2] in (3, 4)
    if one_array or is_encoded(samples) or isinstance(samples, Pillow.Image | Region):
        raise UsageError("X is a list of images. For a single one, pass [image].")
    if not isinstance(samples, Iterable):
        raise TypeError(
            f"X is a list of paths, bytes, open files, PIL images or arrays, not {samples!r}."
        )
    return list(samples)
