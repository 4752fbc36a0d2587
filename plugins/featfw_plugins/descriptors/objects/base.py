"""What the descriptors of objects have in common: which pixels are the object."""

import math
from abc import abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Descriptor, Image, Regions
from featfw_plugins.segmenters.threshold import foreground

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INK, _PAPER = (170, 179, 189), (255, 255, 255)


class ShapeDescriptor(Descriptor):
    """Describes only a mask, in the picture's own pixels."""

    least_side = math.inf
    libraries = ("cv2",)


class RunsDescriptor(ShapeDescriptor):
    """Describes masks as runs of pixels, so that the work follows their area and not their box."""

    def describe(self, image: Image) -> Array:
        return self.measure(image.view(own_runs)).ravel()

    def describe_regions(self, image: Image, regions: Regions) -> Array:
        return self.measure(regions)

    @abstractmethod
    def measure(self, regions: Regions) -> Array:
        """Return a row for each region."""


def silhouette(image: Image) -> Array:
    """Return a region's mask. In a whole picture it is the threshold's foreground, or else all."""
    if image.mask is not None:
        return image.mask
    if (mask := foreground(image)).any():
        return mask
    image.remark("found no object, and took the whole image")
    return ~mask


def own_runs(image: Image) -> Regions:
    """Return the silhouette as one region."""
    return Regions.of_labels(image.view(silhouette))


def draw_silhouette(axes: Axes, image: Image) -> None:
    """Show the silhouette, with each pixel's centre at its x and y."""
    axes.imshow(np.array([_PAPER, _INK], np.uint8)[image.view(silhouette).astype(np.uint8)])
    axes.set_axis_off()
