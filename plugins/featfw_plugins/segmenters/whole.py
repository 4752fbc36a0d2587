"""The segmenter for pictures that are cut out already."""

import numpy as np

from featfw import Array, Image, Segmenter


class Whole(Segmenter):
    """Take all of the picture as one region, so that a model of regions can label a crop."""

    def segment(self, image: Image) -> Array:
        return np.ones((image.height, image.width), bool)
