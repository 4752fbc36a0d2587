"""Labelling photos from the names of classes alone, with a descriptor that also describes text.

A photo's probabilities are the softmax of its cosines with the names (Radford et al. 2021).
"""

from dataclasses import dataclass

import numpy as np

from featfw.features.describer import Describer
from featfw.features.texts import describe_phrases
from featfw.images.rendering import Rendering
from featfw.interfaces.kinds import Descriptor
from featfw.learning.calibration import Calibration
from featfw.learning.model import Answers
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
    rendering: Rendering

    @classmethod
    def of(
        cls, descriptor: Descriptor, names: list[str], rendering: Rendering, runtime: Runtime
    ) -> NamedClasses:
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
        return cls(descriptor, names, directions, rendering)

    @property
    def descriptors(self) -> tuple[Descriptor]:
        """The descriptor, as a model lists its own."""
        return (self.descriptor,)

    @property
    def describer(self) -> Describer:
        """What the photos' features come from."""
        return Describer(self.descriptors, DEFAULT_MAX_SIDE, self.rendering)

    def answers(self, features: Array) -> Answers:
        """Return each class's probability. There is no familiarity without training photos."""
        softmax = Calibration(self.descriptor.text_sharpness, np.zeros(len(self.classes)))
        # Unlike BLAS, einsum rounds a row the same whatever rows are beside it.
        cosines = np.einsum("pv,cv->pc", unit_rows(features.astype(np.float64)), self.directions)
        return Answers(softmax.probabilities(cosines), np.full(len(features), np.nan))
