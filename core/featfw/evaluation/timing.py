"""The clocks of an experiment."""

import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from featfw.extraction.describe import checked_values
from featfw.images.image import Image
from featfw.plugin.interfaces import Descriptor
from featfw.support.threads import serial_blas

TIMED_IMAGES = 15

_ENOUGH_SECONDS = 0.3


@contextmanager
def stage(seconds: dict[str, float], name: str) -> Iterator[None]:
    """Record the block's wall time under `name`."""
    start = time.perf_counter()
    yield
    seconds[name] = time.perf_counter() - start


def ms_per_image(descriptors: Sequence[Descriptor], images: Sequence[Image]) -> float:
    """Return the median time that the descriptors take together, views included, on one core."""
    times: list[float] = []
    with serial_blas:
        for sample in [images[0], *images]:  # The first turn only warms up.
            image, start = Image(sample.pixels), time.perf_counter()
            for descriptor in descriptors:
                checked_values(descriptor, image, "a training image")
            times.append(time.perf_counter() - start)
            if len(times) > 3 and sum(times[1:]) > _ENOUGH_SECONDS:
                break
    return 1000 * statistics.median(times[1:])
