"""Calling descriptors, and holding each to its contract."""

import math
import reprlib
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from featfw.images.image import Image
from featfw.images.regions import Regions
from featfw.interfaces.kinds import Descriptor
from featfw.support.arrays import Array
from featfw.support.errors import FeatfwError, UsageError, one_line
from featfw.support.text import counted


def require_fitted(descriptors: Sequence[Descriptor], remedy: str) -> None:
    """Raise an error if a descriptor that learns has not done so."""
    for descriptor in descriptors:
        if not descriptor.fitted:
            raise UsageError(f"The descriptor '{descriptor.spec}' has to learn first. {remedy}")


def fetch_weights(descriptors: Sequence[Descriptor]) -> None:
    """Let each descriptor download what it lacks."""
    for descriptor in descriptors:
        with descriptor.blamed("to fetch its weights"):
            descriptor.fetch_weights()


def checked_values(descriptor: Descriptor, image: Image | str, image_name: str) -> Array:
    """Return the values of an image or a text, or raise `PluginError` naming the two."""
    if isinstance(image, str):
        return _checked(descriptor, partial(descriptor.describe_text, image), (), image_name)
    return _checked(descriptor, partial(descriptor.describe, image), (), image_name)


def described_together(
    descriptor: Descriptor, picture: Image, regions: Regions, name: str, max_side: int = 0
) -> tuple[Array, Array]:
    """Return the places of the regions that suit `describe_regions`, and their values.

    The others are plain boxes, or have to be reduced to the working size.
    """
    suits = regions.are_outlined((picture.width, picture.height)) & descriptor.describes_regions
    if max_side and descriptor.least_side < math.inf:
        suits &= regions.boxes[:, 3:].max(axis=1) <= max_side
    if not len(places := np.flatnonzero(suits)):
        return places, np.empty((0, descriptor.length), descriptor.value_type)
    describe = partial(descriptor.describe_regions, picture, regions.take(places))
    return places, _checked(descriptor, describe, (len(places),), name)


def _checked(
    descriptor: Descriptor, describe: Callable[[], ArrayLike], rows: tuple[int, ...], name: str
) -> Array:
    try:
        result = describe()
        values = np.asarray(result)
        length = descriptor.length
    except FeatfwError, MemoryError:
        raise
    except Exception as error:
        raise descriptor.fault(f"failed on {name}: {one_line(error)}") from error
    if values.dtype.kind not in "biuf":
        problem = f"{reprlib.repr(result)} in place of real numbers"
    elif values.shape != (*rows, length):
        problem = f"the shape {values.shape} in place of {length} values"
        problem += f" for each of {counted(rows[0], 'region')}" if rows else ""
    else:
        floats = values.astype(descriptor.value_type)
        if values.dtype.kind != "f" or np.isfinite(floats).all():
            return floats
        first = int(np.argmin(np.isfinite(floats)))
        problem = f"{floats.flat[first]} as '{descriptor.names()[first % length]}'"
    raise descriptor.fault(f"returned {problem} for {name}.")


def feature_names(descriptors: Sequence[Descriptor]) -> list[str]:
    """Return `csd.bin0` and so on. A descriptor that is used twice goes by its spec."""
    names = [descriptor.name for descriptor in descriptors]
    return [
        f"{descriptor.name if names.count(descriptor.name) == 1 else descriptor.spec}.{name}"
        for descriptor in descriptors
        for name in descriptor.names()
    ]


def stored_for_search(descriptor: Descriptor, rows: Array) -> Array:
    """Return what a descriptor's distance stores of some rows of its values."""
    with descriptor.blamed("to store its values for a search"):
        return np.asarray(descriptor.search_distance.stored(rows))
