"""A Fisher vector of dense SIFT."""

import numpy as np

from featfw import Array, Image, param
from featfw_plugins.descriptors.local.fisher_vector import FisherVector
from featfw_plugins.descriptors.local.patches import CELL, CELLS, DEPTH, LAYOUT, LENGTH
from featfw_plugins.descriptors.local.sift import dense_sift

_DIRECTIONS = np.arange(DEPTH)


class SiftFisher(FisherVector):
    """Encode RootSIFT patches from several sizes of the grey image. Use the scaler `none`."""

    components: int = param(62, "What PCA reduces a patch to", minimum=2, maximum=LENGTH)

    rightward = np.tile(np.cos(2 * np.pi * _DIRECTIONS / DEPTH), CELLS**2).astype(np.float32)
    mirror_order = LAYOUT[:, ::-1][..., (DEPTH // 2 - _DIRECTIONS) % DEPTH].ravel()

    def patches(self, image: Image, side: int) -> Array:
        return image.view(dense_sift, side, CELL)
