"""How long descriptors take on one image."""

import math
import os
import statistics
import time
from collections.abc import Sequence

from featfw.features.codebooks import shuffled_images
from featfw.features.describe import checked_values
from featfw.features.table import Features
from featfw.images.image import Image
from featfw.interfaces.kinds import Descriptor
from featfw.samples.table import Samples
from featfw.support.threads import serial_blas

TIMED_IMAGES = 15

_TIMED_ORIGINALS = 3  # These may be large.
_ENOUGH_SECONDS = 0.05
# A thread's own clock stands still while other programs have its core. On Windows it is too coarse.
_clock = time.perf_counter if os.name == "nt" else time.thread_time


class Timer:
    """Times descriptors on a few of the samples, which it decodes once."""

    def __init__(self, features: Features, samples: Samples) -> None:
        self._features, self._sources = features, samples.sources
        self._images: dict[float, list[Image]] = {}

    def ms_per_image(self, descriptors: Sequence[Descriptor]) -> float:
        """Return the time that they take together, each on images of the size that it needs."""
        return sum(
            ms_per_image([d for d in descriptors if d.least_side == side], self._at_least(side))
            for side in {descriptor.least_side for descriptor in descriptors}
        )

    def _at_least(self, side: float) -> list[Image]:
        if side not in self._images:
            describer, seed = self._features.describer, self._features.runtime.seed
            count = _TIMED_ORIGINALS if side == math.inf else TIMED_IMAGES
            self._images[side] = list(shuffled_images(describer, self._sources, seed, count, side))
        return self._images[side]


def ms_per_image(descriptors: Sequence[Descriptor], images: Sequence[Image]) -> float:
    """Return the median processor time that the descriptors take together, views included."""
    times: list[float] = []
    with serial_blas:
        for sample in [images[0], *images]:  # The first turn only warms up.
            image, start = sample.detached(), _clock()
            for descriptor in descriptors:
                checked_values(descriptor, image, "a training image")
            times.append(_clock() - start)
            if len(times) > 3 and sum(times[1:]) > _ENOUGH_SECONDS:
                break
    return 1000 * statistics.median(times[1:])
