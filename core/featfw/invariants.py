"""Changes to an image that a descriptor may declare it ignores. `featfw.testing` checks them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from featfw.support.arrays import Array


@dataclass(frozen=True)
class Invariant:
    """A law of the form "describe(image) equals describe(transform(image))".

    Attributes:
        name: What is ignored, such as "flips".
        transform: Takes H×W×3 uint8 pixels and a random generator, and returns changed pixels.
        tolerance: The most that any one value may change.
        relative: What it may change by besides, as a share of its size.
        distance: If it is given, only the descriptor's own distance is limited, to this.
        rearrange: Given an image's values, returns those that the changed image should have.
        precondition: When the law holds, in words.
        applies: Says whether pixels meet the precondition; others are passed over.
        prepare: Turns any pixels into some that meet the precondition.
    """

    name: str
    transform: Callable[[Array, np.random.Generator], Array]
    tolerance: float = 0.0
    precondition: str = ""
    applies: Callable[[Array], bool] = lambda _: True
    prepare: Callable[[Array], Array] = lambda pixels: pixels
    relative: float = 0.0
    distance: float | None = None
    rearrange: Callable[[Array], Array] = lambda values: values

    def within(
        self, tolerance: float = 0, *, relative: float = 0, distance: float | None = None
    ) -> Invariant:
        """Return this invariant with other tolerances."""
        return replace(self, tolerance=tolerance, relative=relative, distance=distance)

    def rearranging(self, order: ArrayLike | Callable[[Array], Array]) -> Invariant:
        """Return this invariant for values that move: by a function, or to `values[order]`."""
        rearrange = order if callable(order) else lambda values: values[np.asarray(order)]
        return replace(self, rearrange=rearrange)

    @property
    def allowance(self) -> str:
        """Its tolerances in words."""
        if self.distance is not None:
            return f"a distance of {self.distance:g}"
        if not self.relative:
            return f"{self.tolerance:g}"
        share = f"{100 * self.relative:g}%"
        return f"{self.tolerance:g} + {share}" if self.tolerance else share

    def where(
        self,
        precondition: str,
        *,
        applies: Callable[[Array], bool] = lambda _: True,
        prepare: Callable[[Array], Array] = lambda pixels: pixels,
    ) -> Invariant:
        """Return this invariant with one more precondition."""
        return replace(
            self,
            precondition=" and ".join(filter(None, [self.precondition, precondition])),
            applies=lambda pixels: self.applies(pixels) and applies(pixels),
            prepare=lambda pixels: prepare(self.prepare(pixels)),
        )


def _shuffle(pixels: Array, random: np.random.Generator) -> Array:
    return random.permutation(pixels.reshape(-1, 3)).reshape(pixels.shape)


def _replicate(pixels: Array, random: np.random.Generator) -> Array:
    factor = int(random.integers(2, 4))
    return pixels.repeat(factor, axis=0).repeat(factor, axis=1)


_HEADROOM = 40

MIRROR = Invariant("left-right mirroring", lambda pixels, _: pixels[:, ::-1])
FLIPS = Invariant("flips", lambda pixels, random: np.flip(pixels, int(random.integers(2))))
HALF_TURN = Invariant("half turns", lambda pixels, _: pixels[::-1, ::-1])
QUARTER_TURNS = Invariant(
    "quarter turns", lambda pixels, random: np.rot90(pixels, int(random.integers(1, 4)))
)
PIXEL_ORDER = Invariant("pixel order", _shuffle)
PIXEL_REPLICATION = Invariant("pixel replication", _replicate)
CHANNEL_ORDER = Invariant(
    "channel order", lambda pixels, random: np.roll(pixels, int(random.integers(1, 3)), axis=2)
)
INVERSION = Invariant("inversion", lambda pixels, _: 255 - pixels)
BRIGHTNESS_SHIFT = Invariant(
    "brightness shift",
    lambda pixels, random: pixels + np.uint8(random.integers(1, _HEADROOM + 1)),
    precondition="no value clips",
    prepare=lambda pixels: np.minimum(pixels, 255 - _HEADROOM),
)
