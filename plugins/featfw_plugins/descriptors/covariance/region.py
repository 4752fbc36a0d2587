"""Region covariance: the base of `sigma` and `covariance`.

Resize the image to a square, and measure the channels at each pixel of a region. Take their mean μ
and sample covariance Σ, and add a small ridge to Σ's diagonal, so that it is positive definite
even where a channel is constant.

Each row of pixels is summed in float32, which is fast, and about its own mean, so that nothing
cancels. The rows are then combined in float64: the scatter of all pixels is the scatter within
the rows plus that of the rows' means.
"""

from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from featfw import Array, Descriptor, Image, kernel, param
from featfw.distances import Cosine
from featfw_plugins.descriptors.covariance.channels import (
    CHANNELS,
    Sources,
    advance_row,
    channel_sources,
)
from featfw_plugins.descriptors.drawing import picture
from featfw_plugins.descriptors.masked import mask_of
from featfw_plugins.segmenters.grabcut import foreground

if TYPE_CHECKING:
    from matplotlib.figure import Figure

RIDGE = 1e-6

_CHANNEL_COUNT = len(CHANNELS)


class RegionCovariance(Descriptor):
    """The parameters and statistics that `sigma` and `covariance` share."""

    region: Literal["whole", "foreground"] = param(
        "whole", "Describe all pixels, or only the foreground that GrabCut finds."
    )
    color: Literal["invariant", "paper"] = param(
        "invariant", "Use the opponent-colour ratio O1/O3, or O1/O2 as the paper prints it."
    )
    size: Literal[128, 256] = param(256, "Resize the image to this many pixels a side.")

    has_intensity: ClassVar[bool] = True

    source = "Li, Tan, Wu and Yu: Scene classification algorithm based on covariance descriptor"
    search_distance = Cosine(standardised=True)

    @property
    def libraries(self) -> tuple[str, ...]:
        return ("cv2",) if self.region == "foreground" else ()

    def statistics(self, image: Image, channels: int) -> tuple[Array, Array, Array]:
        """Return the first channels' mean, and the eigenvalues and eigenvectors of Σ + RIDGE·I."""
        # A region that is given needs no foreground to be found.
        seeks = self.region == "foreground" and not image.is_masked
        mean, covariance = image.view(_statistics, self.size, self.color == "paper", seeks)
        values, vectors = np.linalg.eigh(covariance[:channels, :channels])
        return mean[:channels], np.maximum(values, 0) + RIDGE, vectors

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        """Draw the covariance with each channel at unit variance, and any foreground beside it."""
        if self.region == "foreground" and not image.is_masked:
            beside, axes = figure.subplots(1, 2)
            mask, pixels = (
                image.view(foreground, self.size, self.size),
                image.resized(self.size, self.size).pixels,
            )
            picture(
                beside,
                image,
                pixels if mask is None else np.where(mask[..., None], pixels, pixels // 5),
            )
            beside.set_title("No foreground was found" if mask is None else "GrabCut's foreground")
        else:
            axes = figure.subplots()
        count = len(CHANNELS) - (not self.has_intensity)
        _, variances, vectors = self.statistics(image, count)
        covariance = (vectors * variances) @ vectors.T
        deviations = np.sqrt(covariance.diagonal())
        matrix = axes.imshow(
            covariance / np.outer(deviations, deviations), "RdBu_r", vmin=-1, vmax=1
        )
        axes.set(title="Covariance, at unit variance", xticks=[], yticks=[])
        if self.region == "whole":
            axes.set_yticks(range(count), CHANNELS[:count], fontsize=6)
            axes.set_aspect("auto")
            figure.colorbar(matrix, shrink=0.7)


def _statistics(image: Image, side: int, as_printed: bool, seeks: bool) -> tuple[Array, Array]:
    mask = image.view(foreground, side, side) if seeks else mask_of(image.resized(side, side))
    return mean_and_covariance(channel_sources(image, side, as_printed), mask)


def mean_and_covariance(sources: Sources, mask: Array | None = None) -> tuple[Array, Array]:
    """Return the mean and sample covariance of the channels, over a mask or over every pixel."""
    if mask is None:
        mask = np.ones(sources.grey.shape, bool)
        mask.flags.writeable = False  # Views are read-only too, so the kernel compiles only once.
    counts, means, scatter = _row_statistics(sources, mask)
    mean = counts @ means / counts.sum()
    offsets = means - mean
    scatter = np.triu(scatter) + np.triu(scatter, 1).T + (offsets.T * counts) @ offsets
    return mean, scatter / max(1, counts.sum() - 1)


@kernel(fastmath=True)
def _row_statistics(sources: Sources, mask: Array) -> tuple[Array, Array, Array]:
    """Return each row's count and mean, and the upper triangle of the scatter within rows."""
    (rows, columns), channels = mask.shape, _CHANNEL_COUNT
    row = np.empty((channels, columns), np.float32)
    counts, means = np.zeros(rows), np.zeros((rows, channels))
    scatter = np.zeros((channels, channels))
    centred = np.empty((channels, columns), np.float32)
    inside = np.empty(columns, np.float32)
    for y in range(rows):
        advance_row(sources, y, row)
        count = np.float32(0)
        for x in range(columns):
            inside[x] = mask[y, x]
            count += inside[x]
        if count == 0:
            continue
        counts[y] = count
        for channel in range(channels):
            values, out = row[channel], centred[channel]
            mean = np.float32(0)
            for x in range(columns):
                mean += values[x] * inside[x]
            mean /= count
            means[y, channel] = mean
            for x in range(columns):
                out[x] = (values[x] - mean) * inside[x]
        # Channels go in pairs, so that each load serves two products. Their number must be even.
        for i in range(0, channels, 2):
            a, b = centred[i], centred[i + 1]
            for j in range(i, channels, 2):
                c, d = centred[j], centred[j + 1]
                ac = ad = bc = bd = np.float32(0)
                for x in range(columns):
                    ac += a[x] * c[x]
                    ad += a[x] * d[x]
                    bc += b[x] * c[x]
                    bd += b[x] * d[x]
                scatter[i, j] += ac
                scatter[i, j + 1] += ad
                scatter[i + 1, j] += bc
                scatter[i + 1, j + 1] += bd
    return counts, means, scatter
