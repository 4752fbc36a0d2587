"""What every descriptor does with regions, and the contract of every segmenter."""

from collections.abc import Callable
from functools import partial

import numpy as np
from hypothesis import strategies as st

from featfw.images.image import Image
from featfw.images.region import checked_labels
from featfw.images.regions import Regions
from featfw.interfaces.kinds import Descriptor, Segmenter
from featfw.support.arrays import Array
from featfw.testing import strategies
from featfw.testing.law import IN_BOUNDS, Law, in_bounds, require, require_close

_FLOAT32_ROUNDING = 1e-5


def region_image(pixels: Array, mask: Array) -> Image:
    """Return what a descriptor is given for the part of a picture that a mask marks."""
    regions = Regions.of_labels(mask)
    return Image(pixels).cut(regions.box(0), regions.mask(0))


def region_laws(declared: Descriptor, fitted: Callable[[], Descriptor]) -> list[Law]:
    """Return the laws about masks. `fitted` returns the descriptor once it has learned."""

    def values(image: Image) -> Array:
        return np.array(fitted().describe(image))

    def ignores_outside(pixels: Array, mask: Array) -> None:
        changed = np.where(mask[..., None], pixels, ~pixels[::-1, ::-1])
        expected, found = (values(region_image(each, mask)) for each in (pixels, changed))
        require_close(expected, found, names=fitted().names())
        if declared.describes_regions and not mask.all():  # There it is given the whole picture.
            regions = Regions.of_labels(mask)
            rows = (fitted().describe_regions(Image(each), regions) for each in (pixels, changed))
            expected, found = map(np.ravel, rows)
            require_close(expected, found, names=fitted().names())

    def is_sound(pixels: Array, mask: Array) -> None:
        found, (low, high) = values(region_image(pixels, mask)), fitted().value_range
        require(found.shape == (fitted().length,), f"the shape is {found.shape}")
        found = found.astype(np.float32)
        wrong = found[~(np.isfinite(found) & (low <= found) & (found <= high))]
        require(not wrong.size, f"a mask of {mask.sum()} pixels gives {wrong[:1].tolist()}")

    def agrees_together(pixels: Array, mask: Array) -> None:
        if mask.all():
            return
        picture, regions = Image(pixels), Regions.of_labels(mask + np.uint8(1))
        rows = np.asarray(fitted().describe_regions(picture, regions))
        require(len(rows) == len(regions), "it does not give a row for each region")
        for index, row in enumerate(rows):
            alone = values(picture.cut(regions.box(index), regions.mask(index)))
            require_close(alone, row, _FLOAT32_ROUNDING * abs(alone).max(), fitted().names())

    law, cases = partial(Law, declared.spec), strategies.masked_images()
    laws = [
        law("ignores pixels outside the mask", ignores_outside, cases, case_for=_with_an_ellipse),
        law("finite and in range on any region", is_sound, cases, case_for=_with_an_ellipse),
    ]
    if declared.describes_regions:
        laws.append(
            law(
                "describes regions together as it does alone",
                agrees_together,
                cases,
                case_for=_with_an_ellipse,
            )
        )
    return laws


def _with_an_ellipse(pixels: Array) -> tuple[Array, Array]:
    y, x = (np.linspace(-1, 1, side + 2)[1:-1] for side in pixels.shape[:2])
    return pixels, np.hypot(y[:, None], x) < 0.8


def segmenter_laws(segmenter: Segmenter) -> list[Law]:
    """Return the laws of a segmenter."""

    def labels(pixels: Array) -> Array:
        return np.array(segmenter.segment(Image(pixels)))

    def gives_a_label_image(pixels: Array) -> None:
        checked_labels(labels(pixels), (pixels.shape[1], pixels.shape[0]))

    def is_deterministic(pixels: Array, other: Array) -> None:
        first = labels(pixels)
        labels(other)
        require(np.array_equal(first, labels(pixels)), "the labels changed")

    law, one = partial(Law, segmenter.spec), st.tuples(strategies.images())
    return [
        law(IN_BOUNDS, in_bounds(labels), one),
        law(
            "gives a label image of the picture's size",
            gives_a_label_image,
            one,
            case_for=lambda pixels: (pixels,),
        ),
        law("deterministic", is_deterministic, st.tuples(*[strategies.images()] * 2)),
    ]
