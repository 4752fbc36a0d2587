"""What the descriptors' drawings have in common."""

from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Image

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS = 24
_EDGE_COLOR = "#ffe14d"


def color_bars(figure: Figure, heights: Array, colors: Array, title: str) -> None:
    """Draw the tallest of some bars, each in its own colour, which is RGB from 0 to 255."""
    tallest = np.argsort(-heights, kind="stable")[: min(_MOST_BARS, np.count_nonzero(heights > 0))]
    axes, fills = figure.subplots(), colors[tallest].clip(0, 255) / 255
    axes.bar(range(len(tallest)), heights[tallest], color=fills, edgecolor="#59636e", linewidth=0.3)
    axes.set(title=title, xticks=[])
    axes.spines[["top", "right"]].set_visible(False)


def mean_colors(image: Image, numbers: Array, count: int) -> Array:
    """Return the mean colour of the pixels that have each number."""
    sums = [np.bincount(numbers.ravel(), plane.ravel(), count) for plane in image.planes]
    return np.asarray(
        np.transpose(sums) / np.bincount(numbers.ravel(), None, count).clip(1)[:, None]
    )


def picture(axes: Axes, image: Image, pixels: Array) -> None:
    """Fill the axes with pixels of any size, in the shape of the image."""
    axes.imshow(pixels, extent=(0, image.width, image.height, 0))
    axes.set_axis_off()


def edge_stars(
    figure: Figure, image: Image, strengths: Array, degrees: Array, covered: float = 1
) -> Axes:
    """Draw, over the dimmed picture, a line for each direction of edge in each cell of a grid.

    Args:
        strengths: Rows × columns × directions. The strongest line fills its cell.
        degrees: Each direction, anticlockwise from the horizontal.
        covered: The share of the picture's sides that the grid covers.
    """
    from matplotlib.collections import LineCollection

    axes, (rows, columns, _) = figure.subplots(), strengths.shape
    picture(axes, image, image.pixels // 2)
    cell = covered * np.array([image.width / columns, image.height / rows])
    row, column, direction = np.nonzero(strengths)
    shares, angles = strengths[row, column, direction] / (strengths.max() or 1), np.radians(degrees)
    centres = (np.c_[column, row] + 0.5) * cell
    arms = 0.48 * shares[:, None] * np.c_[np.cos(angles), -np.sin(angles)][direction] * cell
    lines = np.stack([centres - arms, centres + arms], axis=1)
    axes.add_collection(LineCollection(list(lines), colors=_EDGE_COLOR, linewidths=3 / rows**0.5))
    return axes
