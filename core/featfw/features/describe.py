"""Describing one image, and holding each descriptor to its contract."""

import reprlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from featfw.images.decode import ImageLike, load_pixels, name_of
from featfw.images.image import Image
from featfw.interfaces.kinds import Descriptor
from featfw.registry.choosing import DescriptorSpecs, choose_descriptors
from featfw.registry.lookup import Registry, RegistryPath
from featfw.support.arrays import Array
from featfw.support.errors import FeatfwError, UsageError, one_line


def describe(
    image: ImageLike, descriptors: DescriptorSpecs, *, registry: RegistryPath = None
) -> Array:
    """Return the float32 features of one image, from all of its pixels.

    Args:
        image: A path, the bytes of a file, an open binary file, a PIL image, or a uint8 array of
            shape H×W, H×W×3 or H×W×4.
        descriptors: Specs such as `"csd:bins=256"` or `"csd,cld"`, descriptor instances, or a list
            of either. Their values are concatenated.
        registry: A TOML file that adds plugins.
    """
    chosen: list[Descriptor] = []
    file = None if registry is None else Path(registry).expanduser().absolute()
    for item in [descriptors] if isinstance(descriptors, str | Descriptor) else descriptors:
        chosen += [item] if isinstance(item, Descriptor) else _named(item, file)
    if not chosen:
        raise UsageError("Name at least one descriptor. `featfw plugins list` shows them.")
    require_fitted(chosen, "Use featfw.Extractor, and fit it on training images.")
    picture = Image(load_pixels(image))
    name = name_of(image) or "the image"
    return np.concatenate([checked_values(descriptor, picture, name) for descriptor in chosen])


@lru_cache(maxsize=64)
def _named(specs: str, registry: Path | None) -> tuple[Descriptor, ...]:
    return choose_descriptors(specs, Registry(registry))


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
    try:
        if isinstance(image, str):
            result = descriptor.describe_text(image)
        else:
            result = descriptor.describe(image)
        values = np.asarray(result)
        length = descriptor.length
    except FeatfwError, MemoryError:
        raise
    except Exception as error:
        raise descriptor.fault(f"failed on {image_name}: {one_line(error)}") from error
    if values.dtype.kind not in "biuf":
        problem = f"{reprlib.repr(result)} in place of real numbers"
    elif values.shape != (length,):
        problem = f"the shape {values.shape} in place of {length} values"
    else:
        floats = values.astype(descriptor.value_type)
        if values.dtype.kind != "f" or np.isfinite(floats).all():
            return floats
        first = int(np.argmin(np.isfinite(floats)))
        problem = f"{floats[first]} as '{descriptor.names()[first]}'"
    raise descriptor.fault(f"returned {problem} for {image_name}.")


def feature_names(descriptors: Sequence[Descriptor]) -> list[str]:
    """Return `csd.bin0` and so on. A descriptor that is used twice goes by its spec."""
    names = [descriptor.name for descriptor in descriptors]
    return [
        f"{descriptor.name if names.count(descriptor.name) == 1 else descriptor.spec}.{name}"
        for descriptor in descriptors
        for name in descriptor.names()
    ]
