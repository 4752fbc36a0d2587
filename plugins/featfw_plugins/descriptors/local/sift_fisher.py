"""A Fisher vector of dense SIFT."""

import numpy as np

from featfw import Array, Image, param
from featfw_plugins.descriptors.local.fisher_vector import COMPONENTS_HELP, FisherVector
from featfw_plugins.descriptors.local.patches import CELLS, DEPTH, LAYOUT, LENGTH
from featfw_plugins.descriptors.local.sift import normalise, sift_cells

_DIRECTIONS = np.arange(DEPTH)


class SiftFisher(FisherVector):
    """Give the Fisher vector of the grey image's RootSIFT patches. Use the scaler `none`.

    Unlike the paper's, it does not tell an image from its mirror image.
    """

    components: int = param(62, COMPONENTS_HELP, minimum=2, maximum=LENGTH)

    # A direction counts by how far it points to the right.
    rightward = np.tile(np.cos(2 * np.pi * _DIRECTIONS / DEPTH), CELLS**2).astype(np.float32)
    # Mirroring reverses each row of cells, and turns a direction θ into 180° − θ.
    mirror_order = LAYOUT[:, ::-1][..., (DEPTH // 2 - _DIRECTIONS) % DEPTH].ravel()

    def cells(self, image: Image, side: int) -> Array:
        return image.view(sift_cells, side)

    def finish(self, patches: Array) -> None:
        normalise(patches)
