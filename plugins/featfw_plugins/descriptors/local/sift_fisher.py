"""A Fisher vector of dense SIFT."""

import numpy as np

from featfw import Image, param
from featfw_plugins.descriptors.local.fisher_vector import COMPONENTS_HELP, FisherVector
from featfw_plugins.descriptors.local.patches import CELLS, DEPTH, LENGTH, PatchGrid
from featfw_plugins.descriptors.local.sift import sift_grid

_DIRECTIONS = np.arange(DEPTH)


class SiftFisher(FisherVector):
    """Give the Fisher vector of the grey image's RootSIFT patches. Use the scaler `none`.

    Unlike the paper's, it does not tell an image from its mirror image.
    """

    components: int = param(62, COMPONENTS_HELP, minimum=2, maximum=LENGTH)

    # A direction counts by how far it points to the right.
    rightward = np.tile(np.cos(2 * np.pi * _DIRECTIONS / DEPTH), CELLS**2).astype(np.float32)
    # Mirroring turns a direction θ into 180° − θ.
    mirror_order = (DEPTH // 2 - _DIRECTIONS) % DEPTH

    def grid(self, image: Image, side: int) -> PatchGrid:
        return image.view(sift_grid, side)
