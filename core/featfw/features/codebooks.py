"""Letting descriptors learn, such as a codebook, from a bounded sample of photos."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from featfw.cache.keys import unlearned_key
from featfw.cache.table import CacheTable
from featfw.features.describe import checked_values
from featfw.features.describer import Describer
from featfw.features.extraction import usual_kinds
from featfw.features.leaves import SIDE, draw_leaves
from featfw.features.record import records_of
from featfw.images.decode import name_of
from featfw.images.image import Image
from featfw.images.region import Region, Source, picture_of
from featfw.interfaces.kinds import Descriptor
from featfw.interfaces.plugin import restored
from featfw.support.arrays import Array
from featfw.support.errors import UnreadableImageError, UsageError
from featfw.support.runtime import Runtime
from featfw.support.threads import ordered_map, serial_blas

_PICTURES = 64
_TRIAL_IMAGES = 3


def shuffled_images(
    describer: Describer, sources: Sequence[Source], seed: int, count: int, least_side: float
) -> Iterator[Image]:
    """Decode up to `count` of the readable sources, one at a time, in a seeded random order."""
    order, is_usual = np.random.default_rng(seed).permutation(len(sources)), usual_kinds(sources)
    # Regions of one picture are brought together, so that it is decoded once.
    by_picture: dict[object, list[Source]] = {}
    for position in order[:count]:
        source = sources[position]
        picture = source.picture if isinstance(source, Region) else position
        by_picture.setdefault(picture, []).append(source)

    def images() -> Iterator[Image]:
        spare = (sources[position] for position in order[count:])
        for record in records_of(chain(*by_picture.values(), spare)):
            with suppress(UnreadableImageError):
                image = describer.images(record).at_least(least_side)
                if image.has_pixels or is_usual(record):
                    yield image.detached(record.name)

    return islice(images(), count)


def learn(describer: Describer, sources: Sequence[Source], runtime: Runtime) -> None:
    """Let each of the descriptors that learns do so."""
    for descriptor in describer.descriptors:
        if not descriptor.learns and type(descriptor).learn is not Descriptor.learn:
            raise descriptor.fault(
                "defines learn() but declares no state, so it would never learn. "
                "Declare what it learns, as in `centres: Array = learned()`."
            )
    learners = [descriptor for descriptor in describer.descriptors if descriptor.learns]
    if not learners:
        return
    describer.import_libraries()

    def teach(descriptor: Descriptor) -> None:
        count, side = descriptor.training_images, descriptor.least_side
        images = shuffled_images(describer, sources, runtime.seed, count, side)
        if not (first := list(islice(images, _TRIAL_IMAGES))):
            name = (name_of(picture_of(sources[0])) if sources else "") or "image 0"
            raise UsageError(f"None of the training images can be read, such as {name}.")
        with descriptor.blamed("to learn from the training images"):
            descriptor.learn(chain(first, images), runtime.seed)
        if not descriptor.fitted:
            raise descriptor.fault("did not set all of its learned() fields in learn().")

        def values(plugin: Descriptor) -> Array:
            return np.array([checked_values(plugin, image, "a training image") for image in first])

        # From here on it has nothing that its key in the cache does not cover.
        descriptor.__dict__ = vars(restored(descriptor, values))

    label = f"Learning {', '.join(descriptor.name for descriptor in learners)}"
    with serial_blas, runtime.progress(label, len(learners)) as advance:
        for _ in ordered_map(teach, learners, runtime.threads):
            advance(1)


def learn_from_leaves(descriptors: Sequence[Descriptor], runtime: Runtime) -> None:
    """Teach those that have yet to learn from generated pictures, or recall what they learned.

    A codebook of the library's own photos would change as it grows, and so would all their values.
    """
    descriptors = [descriptor for descriptor in descriptors if not descriptor.fitted]
    cached, keys = CacheTable(b"leaves", runtime), list(map(unlearned_key, descriptors))
    new = {}
    for descriptor, key, state in zip(descriptors, keys, cached.get(keys), strict=True):
        if state:
            descriptor.set_state(dict(np.load(io.BytesIO(state))))
        else:
            new[key] = descriptor
    if new:
        pictures = list(ordered_map(draw_leaves, range(_PICTURES), runtime.threads))
        learn(Describer(tuple(new.values()), SIDE), pictures, replace(runtime, seed=0))
        cached.put(list(new), list(map(_packed_state, new.values())))


def _packed_state(descriptor: Descriptor) -> bytes:
    file = io.BytesIO()
    np.savez(file, **descriptor.get_state())  # type: ignore[arg-type]
    return file.getvalue()
