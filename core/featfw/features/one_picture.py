"""Describing one picture, or its regions, from all of its pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from featfw.features.describe import (
    checked_values,
    described_together,
    feature_names,
    require_fitted,
)
from featfw.images.decode import ImageLike, name_of, naming
from featfw.images.image import Image
from featfw.images.opening import content_of, full_image, reduced_image
from featfw.images.region import (
    Region,
    Source,
    checked_labels,
    picture_of,
    regions_of_mask,
)
from featfw.images.regions import Box, Regions
from featfw.images.rendering import Bands, Range, Rendering
from featfw.interfaces.kinds import Descriptor
from featfw.registry.choosing import DescriptorSpecs, choose_descriptors
from featfw.registry.lookup import Registry, RegistryPath
from featfw.support.arrays import Array
from featfw.support.errors import UsageError


@dataclass(frozen=True)
class RegionFeatures:
    """The features of a picture's regions.

    Attributes:
        regions: Each region's value in the label image, in rising order.
        boxes: A row for each region, with its x, y, width and height.
        names: The name of each feature.
        features: A row of float32 for each region.
    """

    regions: Array
    boxes: Array
    names: list[str]
    features: Array

    def __len__(self) -> int:
        return len(self.regions)

    def to_frame(self) -> Any:
        """Return a pandas data frame: `region`, `x`, `y`, `width`, `height` and the features."""
        import pandas as pd

        places = pd.DataFrame(np.column_stack([self.regions, self.boxes]), columns=Box._fields)
        return pd.concat([places, pd.DataFrame(self.features, columns=self.names)], axis=1)


def describe(
    image: Source,
    descriptors: DescriptorSpecs,
    *,
    mask: ArrayLike | None = None,
    bands: Bands = None,
    range: Range = None,
    registry: RegistryPath = None,
) -> Array:
    """Return the float32 features of one image, from all of its pixels.

    Args:
        image: A path, the bytes of a file, an open binary file, a PIL image, an array of shape H×W
            or H×W×bands, or a `Region`.
        descriptors: Specs such as `"csd:bins=256"` or `"csd,cld"`, descriptor instances, or a list
            of either. Their values are concatenated.
        mask: H×W booleans. Only the pixels where they are true are described.
        bands: The band, or the three, that make the 8-bit picture, counted from 1.
        range: The two sample values that become 0 and 255.
        registry: A TOML file that adds plugins.
    """
    chosen, rendering = _chosen(descriptors, registry), Rendering.of(bands, range)
    region, whole = None, picture_of(image)
    if isinstance(image, Region):
        if mask is not None:
            raise UsageError("A region has its own mask. Leave out mask=.")
        region = Regions.unpacked(image.picture.packed).take(np.array([image.index]))
    name = name_of(whole) or "the image"
    with naming(whole):
        if region is None and mask is None:
            picture = reduced_image(content_of(whole), 0, rendering)
            return np.concatenate([checked_values(each, picture, name) for each in chosen])
        picture = full_image(content_of(whole), rendering)
        region = region or regions_of_mask(mask, (picture.width, picture.height))
        return _features(picture, region, chosen, name).ravel()


def describe_regions(
    image: ImageLike,
    label_image: ArrayLike,
    descriptors: DescriptorSpecs,
    *,
    pieces: bool = False,
    bands: Bands = None,
    range: Range = None,
    registry: RegistryPath = None,
) -> RegionFeatures:
    """Describe each region of a label image: H×W whole numbers, of which 0 is the background.

    With `pieces`, each connected piece is a region. The other arguments are those of `describe`.
    """
    chosen, rendering = _chosen(descriptors, registry), Rendering.of(bands, range)
    with naming(image):
        picture = full_image(content_of(image), rendering)
        labels = checked_labels(label_image, (picture.width, picture.height))
        regions = Regions.of_labels(labels, pieces=pieces)
        features = _features(picture, regions, chosen, name_of(image) or "the image")
    numbers, boxes = regions.boxes[:, 0], regions.boxes[:, 1:]
    return RegionFeatures(numbers, boxes, feature_names(chosen), features)


def _features(picture: Image, regions: Regions, chosen: Sequence[Descriptor], name: str) -> Array:
    columns = [np.empty((len(regions), each.length), np.float32) for each in chosen]
    is_lacking = np.ones((len(regions), len(chosen)), bool)
    for column, descriptor in enumerate(chosen):
        done, values = described_together(descriptor, picture, regions, name)
        columns[column][done], is_lacking[done, column] = values, False
    for row in np.flatnonzero(is_lacking.any(axis=1)).tolist():
        image = picture.cut(regions.box(row), regions.mask(row))
        for column in is_lacking[row].nonzero()[0].tolist():
            columns[column][row] = checked_values(chosen[column], image, name)
    return np.hstack(columns)


def _chosen(descriptors: DescriptorSpecs, registry: RegistryPath) -> list[Descriptor]:
    chosen: list[Descriptor] = []
    file = None if registry is None else Path(registry).expanduser().absolute()
    for item in [descriptors] if isinstance(descriptors, str | Descriptor) else descriptors:
        chosen += [item] if isinstance(item, Descriptor) else _named(item, file)
    if not chosen:
        raise UsageError("Name at least one descriptor. `featfw plugins list` shows them.")
    require_fitted(chosen, "Use featfw.Extractor, and fit it on training images.")
    return chosen


@lru_cache(maxsize=64)
def _named(specs: str, registry: Path | None) -> tuple[Descriptor, ...]:
    return choose_descriptors(specs, Registry(registry))
