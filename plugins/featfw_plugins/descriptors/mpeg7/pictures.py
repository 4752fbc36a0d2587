"""Drawing the MPEG-7 descriptors from their coded values, to show just what those keep."""

import colorsys
from typing import TYPE_CHECKING

import numpy as np

from featfw import Array, Image
from featfw_plugins.descriptors.drawing import color_bars, edge_stars, picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# From Y − 16, Cb − 128 and Cr − 128 to RGB, by ITU-R BT.601.
_TO_RGB = np.array([[1.164, 0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0]])


def draw_layout(figure: Figure, image: Image, thumbnail: Array) -> None:
    """Draw a thumbnail that is 8 × 8 × Y, Cb and Cr."""
    rgb = (thumbnail - [16, 128, 128]) @ _TO_RGB.T
    picture(figure.subplots(), image, rgb.clip(0, 255).astype(np.uint8))


def draw_edges(figure: Figure, image: Image, shares: Array) -> None:
    """Draw 4 × 4 × 5 shares: a line for each direction, and a ring for the edges that have none."""
    from matplotlib.patches import Ellipse

    axes = edge_stars(figure, image, shares[..., :4], np.array([90, 0, 45, 135]))
    width, height = image.width / 4, image.height / 4
    for (row, column), share in np.ndenumerate(shares[..., 4] / shares[..., :4].max()):
        centre, size = ((column + 0.5) * width, (row + 0.5) * height), min(share, 1)
        axes.add_patch(Ellipse(centre, size * width, size * height, fill=False, color="white"))


def draw_hsv_table(figure: Figure, shares: Array) -> None:
    """Draw the shares of 4 values × 4 saturations × 16 hues."""
    cells = ((np.array(cell) + 0.5) / (4, 4, 16) for cell in np.ndindex(4, 4, 16))
    colors = [colorsys.hsv_to_rgb(hue, saturation, value) for value, saturation, hue in cells]
    color_bars(figure, shares, 255 * np.array(colors), "Share of the pixels")


def hmmd_color(hue: float, spread: float, middle: float) -> Array:
    """Return the RGB colour of a hue in turns, whose channels span `spread` around `middle`."""
    return np.array([middle + spread * (level - 0.5) for level in colorsys.hsv_to_rgb(hue, 1, 1)])


def draw_wedges(figure: Figure, energies: Array) -> None:
    """Draw scales × directions of energy, from 0 to 255, as a spectrum with the coarsest inside.

    The first direction is that of frequencies that run up and down, as those of a horizon do.
    """
    axes, (scales, directions) = figure.add_subplot(projection="polar"), energies.shape
    steps = 10  # Each wedge is drawn in so many straight pieces.
    angles = np.radians(np.linspace(0, 360, 2 * directions * steps + 1) - 90 / directions - 90)
    both_halves = np.tile(energies, 2).repeat(steps, axis=1)
    mesh = axes.pcolormesh(
        angles, np.arange(scales + 1), both_halves, cmap="magma", vmin=0, vmax=255
    )
    axes.set_axis_off()
    axes.set_title("Energy, from coarse inside to fine outside")
    figure.colorbar(mesh, shrink=0.7)
