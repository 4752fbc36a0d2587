"""What a search compares photos by: descriptors that are ready to describe, and their weights."""

from collections.abc import Sequence
from typing import NamedTuple

from featfw.features.codebooks import learn_from_leaves
from featfw.features.describer import Describer
from featfw.interfaces.kinds import Descriptor, Fusion
from featfw.support.runtime import Runtime


class Recipe(NamedTuple):
    """The describer of a search, and how much each of its descriptors counts."""

    describer: Describer
    weights: Sequence[float]

    @classmethod
    def of(
        cls, descriptors: Sequence[Descriptor], fusion: Fusion, max_side: int, runtime: Runtime
    ) -> Recipe:
        """Weigh the descriptors as the fusion does, and let those learn that have yet to."""
        with fusion.blamed("to weigh the descriptors"):
            weighed = zip(descriptors, fusion.search_weights(len(descriptors)), strict=True)
        used, weights = zip(*((d, weight) for d, weight in weighed if weight), strict=True)
        learn_from_leaves(used, runtime)
        return cls(Describer(used, max_side, for_search=True), weights)
