"""How far each change to a picture moves a descriptor's values, on a user's own pictures."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from featfw import invariants
from featfw.features.describe import checked_values
from featfw.images.image import Image
from featfw.interfaces.kinds import Descriptor
from featfw.invariants import Invariant
from featfw.support.arrays import Array
from featfw.support.threads import serial_blas
from featfw.testing.descriptor_laws import case_of, own_distances

_USUAL_CHANGES = (
    invariants.MIRROR,
    invariants.QUARTER_TURNS,
    invariants.PIXEL_REPLICATION,
    invariants.BRIGHTNESS_SHIFT,
    invariants.INVERSION,
)


class Movement(NamedTuple):
    """How far a change moves the values, as a share of the distance between two pictures."""

    change: str
    is_declared: bool
    median: float
    largest: float


def movements(descriptor: Descriptor, pictures: Sequence[Array]) -> list[Movement]:
    """Measure the declared invariants, and some usual changes, in the descriptor's distance."""

    def values(pixels: Array) -> Array:
        return checked_values(descriptor, Image(pixels), "one of the pictures")

    def moved(change: Invariant, pixels: Array, seed: int) -> float:
        before = np.asarray(change.rearrange(values(pixels)))
        after = values(change.transform(pixels.copy(), np.random.default_rng(seed)))
        return float(own_distances(descriptor, before[None], after[None], library).item())

    declared = {change.name: change for change in descriptor.invariants}
    changes = declared | {each.name: each for each in _USUAL_CHANGES if each.name not in declared}
    with serial_blas, descriptor.blamed("to measure distances"):
        library = np.array(list(map(values, pictures)))
        pairs = own_distances(descriptor, library, library, library)
        apart = np.median(pairs[np.triu_indices(len(pairs), 1)]) if len(pairs) > 1 else 0
        if not apart:
            return []
        found = []
        for name, change in changes.items():
            cases = filter(None, (case_of(change, pixels) for pixels in pictures))
            if shares := [moved(change, *case) / apart for case in cases]:
                found.append(
                    Movement(name, name in declared, float(np.median(shares)), max(shares))
                )
    return found
