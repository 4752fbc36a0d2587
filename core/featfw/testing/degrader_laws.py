"""The contract of every degradation."""

from functools import partial

import numpy as np
from hypothesis import strategies as st

from featfw.features.damage import damaged
from featfw.images.image import Image
from featfw.interfaces.kinds import Degrader
from featfw.support.arrays import Array
from featfw.testing import strategies
from featfw.testing.law import Law, require
from featfw.testing.region_laws import region_image


def degrader_laws(degrader: Degrader) -> list[Law]:
    """Return the laws of a degrader."""

    def applied(image: Image) -> Image:
        return damaged(image, (degrader,), np.random.default_rng(0))

    def gives_an_image(pixels: Array, mask: Array) -> None:
        applied(Image(pixels))
        require(np.any(applied(region_image(pixels, mask)).mask) or mask.all(), "the mask is lost")

    def is_deterministic(pixels: Array) -> None:
        first, second = (applied(Image(pixels)).pixels for _ in range(2))
        require(np.array_equal(first, second), "the same generator gave other pixels")

    law = partial(Law, degrader.spec)
    return [
        law("gives an image", gives_an_image, strategies.masked_images()),
        law(
            "deterministic",
            is_deterministic,
            st.tuples(strategies.images()),
            case_for=lambda p: (p,),
        ),
    ]
