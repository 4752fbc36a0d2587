"""Labelling photos from the names of classes alone, with a descriptor that also describes text.

A photo's probabilities are the softmax of its cosines with the names (Radford et al. 2021).
"""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from featfw.features.batch import Batch
from featfw.features.describer import Describer
from featfw.features.stream import stream_batches
from featfw.features.texts import describe_phrases
from featfw.images.decode import ImageLike
from featfw.interfaces.kinds import Descriptor
from featfw.learning.calibration import Calibration
from featfw.samples.splits import MAX_CLASSES
from featfw.support.arrays import Array, unit_rows
from featfw.support.defaults import DEFAULT_MAX_SIDE
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime


@dataclass(frozen=True)
class NamedClasses:
    """Classes, and for each a vector of length 1 among those of a descriptor."""

    descriptor: Descriptor
    classes: list[str]
    directions: Array

    @classmethod
    def of(cls, descriptor: Descriptor, names: list[str], runtime: Runtime) -> NamedClasses:
        """Describe the names."""
        if not 2 <= len(names) <= MAX_CLASSES:
            raise UsageError(
                f"--classes takes from 2 to {MAX_CLASSES} names, with commas between them, "
                f'as in --classes "beach,forest". This has {len(names):,}.'
            )
        directions = describe_phrases(descriptor, names, runtime)
        first_names: dict[bytes, str] = {}
        for name, direction in zip(names, directions, strict=True):
            if (first := first_names.setdefault(direction.tobytes(), name)) != name:
                raise UsageError(
                    f"{descriptor.name} cannot tell the classes '{first}' and '{name}' apart. "
                    "Name them in other words."
                )
        return cls(descriptor, names, directions)

    @property
    def descriptors(self) -> tuple[Descriptor]:
        """The descriptor, as a model lists its own."""
        return (self.descriptor,)

    def stream_answers(self, sources: Sequence[ImageLike], runtime: Runtime) -> Generator[Batch]:
        """Yield batches whose one column has each class's probability, and NaN for familiarity.

        What is cached is the photos' features, so other names need no photo to be read again.
        """
        describer = Describer(self.descriptors, DEFAULT_MAX_SIDE)
        softmax = Calibration(self.descriptor.text_sharpness, np.zeros(len(self.classes)))
        with closing(stream_batches(describer, sources, runtime, "Labelling")) as batches:
            for batch in batches:
                photos = unit_rows(batch.values[0].astype(np.float64))
                # Unlike BLAS, einsum rounds a row the same whatever rows are beside it.
                cosines = np.einsum("pv,cv->pc", photos, self.directions)
                answers = np.c_[softmax.probabilities(cosines), np.full(len(batch), np.nan)]
                yield replace(batch, values=[answers])
